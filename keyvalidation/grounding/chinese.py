"""Chinese wording."""

from keyvalidation.grounding.language import Language

CHINESE = Language(
    site_parts=(
        "岚澹霁芮砚珩翊沐宸汀烨筠曜泠岑澄祺昀",
        "枢涧屿陌榭岫渚珀棠笙禾野川峪",
        ("工坊", "商行", "货栈", "实业"),
    ),
    unit_parts=("珂朵弗洛缇浦苏迦努蓓", "姆兹岚芬迪鲁恩佐"),
    money_parts=(("塔林", "泽诺", "莫伦", "卡维", "雅珥", "奎登"), "币"),
    annex="{}新厂",
    goods="树脂 大麦 铜料 木材 染料 羊毛 海盐 玻璃 黏土 麻绳".split(),
    events="安全事故 停电事故 客户投诉 延迟交货 设备故障 质检不合格事件".split(),
    actions=(
        ("生产", "生产了", "产量"),
        ("发运", "发运了", "发运量"),
        ("销售", "销售了", "销量"),
        ("出口", "出口了", "出口量"),
    ),
    nouns={
        "amount": "{subject}{act}",
        "count": "{subject}次数",
        "price": "{subject}每{unit}售价",
        "fee": "每笔{subject}订单固定手续费",
    },
    periods={"": "{}年", "fiscal": "{}财年", "calendar": "{}自然年"},
    statements={
        "actual": (
            "{site}{period}的{noun}为{amount}。",
            "据{site}报告，其{period}的{noun}是{amount}。",
            "记录显示，{period}{site}的{noun}为{amount}。",
        ),
        "actual amount": (
            "{period}，{site}{past}{amount}{subject}。",
            "{site}在{period}共{past}{amount}{subject}。",
        ),
        "actual count": (
            "{period}，{site}发生了{amount}起{subject}。",
            "{site}在{period}共记录{subject}{amount}起。",
        ),
        "actual price": ("{period}，{site}的{subject}每{unit}收取{amount}。",),
        "actual fee": ("{period}，{site}对每笔{subject}订单另收固定手续费{amount}。",),
        "none": (
            "{period}，{site}未发生任何{subject}。",
            "{site}在{period}全程统计了{subject}，结果一起也没有发生。",
        ),
        "planned": (
            "按原计划，{site}{period}的{noun}应为{amount}。",
            "{period}开始前，{site}曾预计其{noun}为{amount}。",
        ),
        "planned amount": ("{site}原计划在{period}{verb}{amount}{subject}。",),
        "first correction": (
            "后经审计，{site}{period}的{noun}更正为{amount}。",
            "{site}随后将{period}的{noun}修订为{amount}。",
            "因录入有误，{site}{period}的{noun}后来改为{amount}。",
        ),
        "second correction": (
            "复核之后，{site}{period}的{noun}再次更正为{amount}。",
            "此后，{site}又将{period}的{noun}再度修订为{amount}。",
        ),
    },
    notes={
        "unit": (
            "一{first}等于{many}。",
            "按当地惯例，一{first}正好合{many}。",
            "每{first}折合{many}。",
        ),
        "separate": (
            "{second}与{first}是两家独立的企业，数据互不包含。",
            "{first}和{second}虽然名称相近，却是各自独立核算的两家企业。",
        ),
        "fiscal": (
            "这里的财年从四月起至次年三月止，与自然年不同。",
            "本文所说的财年于六月结束，不同于自然年。",
        ),
    },
    questions={
        "read amount": (
            "{site}在{period}实际{past}多少{unit}{subject}？",
            "{site}{period}的实际{noun}是多少{unit}？",
        ),
        "read count": ("{site}在{period}发生了多少起{subject}？", "{site}{period}的{noun}是多少？"),
        "sum amount": (
            "{site}在{period}和{other_period}一共{past}多少{unit}{subject}？",
            "{site}{period}与{other_period}的{noun}合计是多少{unit}？",
        ),
        "difference amount": (
            "{period}，{site}比{other_site}多{past}多少{unit}{subject}？",
            "{site}{period}的{noun}比{other_site}高出多少{unit}？",
        ),
        "cost price": (
            "按{period}的实际单价，向{site}下一笔订单购买{quantity}{subject}，连同手续费应付多少{money}？",
            "某买家于{period}向{site}一次性订购了{quantity}{subject}，含手续费应付多少{money}？",
        ),
        "convert amount": (
            "{site}{period}的实际{noun}折合多少{target}？",
            "{site}在{period}实际{verb}的{subject}相当于多少{target}？",
        ),
    },
    table_header=("企业", "指标", "期间", "状态", "数值"),
    table_words={
        "actual": "实际（原报告）",
        "planned": "计划",
        "first correction": "实际（更正）",
        "second correction": "实际（再次更正）",
        "none": "未发生",
    },
    plural=lambda word: word,
    space="",
)
