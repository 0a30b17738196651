// @ts-check
// Between a card as the server sends it and the editor's questions. A form's label is one JSON
// object, so that the outbox, a refusal and another tab all treat the card as one act.

import { inFormsWords, t } from "./language.js";

/**
 * @import { Asked } from "./questions.js"
 *
 * @typedef {{ name: string, form: Asked, optional: boolean, when: Record<string, string[]> }} Question
 * @typedef {{ form: Asked, questions: Question[], chinese: Record<string, string> }} Card
 */

// Choices that answerkey words itself. Any other is a task's own label, and is shown as it is.
const OWN_CHOICES = [
  "Response A",
  "Response B",
  "Tie",
  "Accept",
  "Reject",
  "Cannot be determined",
  "Call nothing",
];

/** @type {(card: Card) => Asked[]} */
export function questionsOf({ form, questions, chinese }) {
  const all = questions.map(({ form, ...rest }) => ({ ...form, ...rest }));
  return (all.length ? all : [form]).map((/** @type {Asked} */ asked) => {
    const own = inFormsWords(asked.question, chinese);
    const question = own === asked.question ? t(own) : own;
    const choices = asked.choices.map((choice) => {
      const isOwn = choice.text !== choice.value && OWN_CHOICES.includes(choice.text);
      return { ...choice, text: isOwn ? t(choice.text) : inFormsWords(choice.text, chinese) };
    });
    return {
      ...asked,
      choices,
      question: asked.optional ? `${question} ${t("(optional)")}` : question,
    };
  });
}

/** @type {(card: Card, label: string | null) => (string | null)[]} */
export function valuesIn({ questions }, label) {
  if (!questions.length) return [label];
  const answers = new Map(Object.entries(label?.startsWith("{") ? JSON.parse(label) : {}));
  return questions.map(({ name }) => answers.get(name) ?? null);
}

/** @type {(card: Card, values: (string | null)[]) => string | null | undefined} */
export function labelFrom({ questions }, values) {
  if (!questions.length) return values[0];
  return JSON.stringify(
    Object.fromEntries(questions.map(({ name }, place) => [name, values[place]])),
  );
}

/** @param {Card} card */
export function hasHighlights({ questions = [] }) {
  return questions.some(({ form }) => form.widget === "highlight");
}
