"""The fixed parts of a prompt in Simplified Chinese. A change here makes stored replies void."""

LANGUAGES = ("en", "zh")
CHINESE = {
    "Guideline": "标注规范",
    "Context": "上下文",
    "Input": "输入",
    "Conversation": "对话",
    "Response": "回复",
    "Response A": "回复 A",
    "Response B": "回复 B",
    "Task": "任务",
    "End your reply with one line in this form:\nANSWER: <{}>": (
        "请在回复的最后单独写一行，格式如下：\n答案：<{}>"
    ),
    "Choose the one label that fits:\n{}": "请选择最合适的一个标签：\n{}",
    "label": "标签",
    "Choose every label that applies:\n{}": "请选择所有适用的标签：\n{}",
    "labels separated by commas, or NONE": "用逗号分隔的标签，都不适用则写 NONE",
    "Rate the response on this scale, from worst to best:\n{}": (
        "请按以下等级（从最差到最好）为回复评分：\n{}"
    ),
    "rating": "评分",
    "Decide which criteria the response meets:\n{}": "请判断回复符合哪些标准：\n{}",
    "the criteria met, separated by commas, or NONE": "用逗号分隔的所符合的标准，都不符合则写 NONE",
    "Decide which response is better, or that they tie.": "请判断哪个回复更好，或者两者持平。",
    "A, B or TIE": "A、B 或 TIE",
    "Choose one option:\n{}": "请选择一个选项：\n{}",
    "letter": "字母",
    "Choose every right option. There may be one or several:\n{}": (
        "请选出所有正确的选项，可能有一个或多个：\n{}"
    ),
    "letters, separated by commas": "用逗号分隔的字母",
    "Answer the input. If what you are given is not enough, the answer is {}.": (
        "请回答上面的输入。如果所给信息不足，答案是 {}。"
    ),
    "Write one SQLite query that answers the input, and end your reply with it, in a "
    "```sql block. If the database cannot answer it, the answer is {}.": (
        "请写出一条回答上面输入的 SQLite 查询，放在回复末尾的 ```sql 代码块中。"
        "如果数据库无法回答，答案是 {}。"
    ),
    "Database": "数据库",
    "answer": "答案",
}
