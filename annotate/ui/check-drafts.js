// @ts-check
// What the check editor holds, and its translation from and to a check.

/**
 * @typedef {{ text: string, critical: boolean }} Fact
 * @typedef {{ name: string, lines: string }} Call Each line is one argument, as name = value.
 * @typedef {{ name: string, value: string }} Field The value is as it is typed.
 * @typedef {"written" | "reference" | "fields" | "json_value" | "tool_calls" | "other"} Sort
 *
 * @typedef {object} Draft It has every sort's fields, so that changing the sort loses nothing.
 * @property {Sort} sort
 * @property {string} answers
 * @property {string} accepted
 * @property {string} rejected
 * @property {string} reference
 * @property {Fact[]} must
 * @property {Fact[]} mustNot
 * @property {string} share
 * @property {Field[]} fields
 * @property {string} json
 * @property {boolean} exact
 * @property {boolean} lenient A call may have further arguments.
 * @property {boolean} anyOrder
 * @property {Call[]} calls
 * @property {boolean} ordered
 * @property {string} other
 */

/** @type {Record<Sort, string>} */
export const SORTS = {
  written: "Accepted answers",
  reference: "A reference with facts",
  fields: "Named fields",
  json_value: "A JSON value",
  tool_calls: "Tool calls",
  other: "Another check",
};
const PLAIN = ["written", "text", "number", "math"];
const LONGEST_TEMPLATE = 3000;
// A number with a comma or a currency's sign, which as text would fail a reply that has the number.
const AMOUNT = /^\s*-?(\p{Sc} ?\d[\d.,]*|\d[\d.,]* ?\p{Sc}|\d[\d.]*,\d[\d.,]*)\s*$/u;

/** @param {string} text */
function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/**
 * Whether a key has more to it than a line of text can show.
 * @param {string | null | undefined} key
 */
export function isCheck(key) {
  return Boolean(key && /^[[{]/.test(key) && parsed(key));
}

/** @type {(key: string) => Draft} */
export function draftOf(key) {
  const value = isCheck(key) ? parsed(key) : { type: "written", value: key };
  const isList = Array.isArray(value) && value.every((each) => typeof each === "string");
  const listed = isList && { type: "written", value: value[0], aliases: value.slice(1) };
  const check = listed || (typeof value.type === "string" ? value : { type: "json_value", value });
  const isPlain = PLAIN.includes(check.type) && !check.tolerance;
  const type = check.type === "tool_call" ? "tool_calls" : check.type;
  /** @type {Sort} */
  const sort = isPlain ? "written" : type in SORTS && type !== "fields" ? type : "other";
  const said = isPlain || sort === "reference" ? [check.value, ...(check.aliases ?? [])] : [];
  const calls = check.type === "tool_call" ? [check] : (check.calls ?? [{ name: "" }]);
  return {
    sort,
    answers: asLines(said),
    accepted: asLines(check.accepted),
    rejected: asLines(check.rejected),
    reference: said[0] ?? "",
    must: asFacts(check.must ?? [""]),
    mustNot: asFacts(check.must_not ?? []),
    share: String(Math.round(100 * (check.pass_at ?? 1))),
    fields: sort === "json_value" ? fieldsOf(check.value) : [],
    json: sort === "json_value" ? JSON.stringify(check.value, null, 2) : "",
    exact: Boolean(check.exact),
    lenient: sort === "tool_calls" && (check.exact === false || calls.some(takesAny)),
    anyOrder: sort === "json_value" && check.ordered === false,
    calls: calls.map(asCall),
    ordered: sort === "tool_calls" && Boolean(check.ordered),
    other: sort === "other" ? JSON.stringify(check, null, 2) : "",
  };
}

/** @param {string[]} [texts] */
function asLines(texts = []) {
  return texts.map((text) => text.replace(/\s*\n\s*/g, " ")).join("\n");
}

/** @param {(string | Partial<Fact>)[]} facts */
function asFacts(facts) {
  return facts.map((each) => {
    const { text = "", critical = false } = typeof each === "string" ? { text: each } : each;
    return { text, critical };
  });
}

/** @param {{ name: string, arguments?: object }} call */
function takesAny(call) {
  return Boolean(call.name) && !call.arguments;
}

/** @type {(call: { name: string, arguments?: object }) => Call} */
function asCall(call) {
  const lines = fieldsOf(call.arguments).map(({ name, value }) => `${name} = ${value}`);
  return { name: call.name, lines: lines.join("\n") };
}

/**
 * An object's members as a person would type them, with quotes only where they are needed.
 * @type {(object: unknown) => Field[]}
 */
function fieldsOf(object) {
  if (!object || typeof object !== "object" || Array.isArray(object)) return [];
  return Object.entries(object).map(([name, value]) => {
    const isBare = typeof value === "string" && /^[^\s[{](.*\S)?$/.test(value);
    const isClear = isBare && parsed(value) === undefined && !AMOUNT.test(value);
    return { name, value: isClear ? value : JSON.stringify(value) };
  });
}

/**
 * Carry what has been typed over to the other way of writing a JSON object, if it can be read.
 * @type {(draft: Draft, sort: Sort) => void}
 */
export function changeSort(draft, sort) {
  const fields = fieldsOf(parsed(draft.json));
  if (draft.sort === "json_value" && fields.length) draft.fields = fields;
  const typed = draft.fields.filter(({ name, value }) => name.trim() && value.trim());
  if (draft.sort === "fields" && typed.length) draft.json = objectOf(typed);
  draft.reference ||= draft.answers.split("\n")[0] ?? "";
  draft.sort = sort;
}

/**
 * The names of the first JSON object in a text, such as a prompt's {"date": "", "total": 0}.
 * @param {string} text
 */
export function namesIn(text) {
  const start = text.search(/\{\s*"/);
  const rest = start < 0 ? "" : text.slice(start, start + LONGEST_TEMPLATE);
  for (const { index } of rest.matchAll(/\}/g)) {
    const object = parsed(rest.slice(0, index + 1));
    if (object) return Object.keys(object);
  }
  return [];
}

/**
 * A value that is not JSON is text.
 * @param {Field[]} fields
 */
function objectOf(fields) {
  const members = fields.map(({ name, value }) => {
    const json = parsed(value) === undefined ? JSON.stringify(value.trim()) : value.trim();
    return `${JSON.stringify(name.trim())}: ${json}`;
  });
  return `{${members.join(", ")}}`;
}

/** @param {Field[]} fields */
function validFields(fields) {
  const typed = fields.filter(({ value }) => value.trim());
  const names = typed.map(({ name }) => name.trim());
  const twice = names.find((name, place) => names.indexOf(name) < place);
  const broken = typed.find(({ value }) => /^\s*[[{]/.test(value) && parsed(value) === undefined);
  if (!typed.length) throw new Error("Fill in at least one field.");
  if (names.includes("")) throw new Error("A field has a value, but no name. Name it.");
  if (twice) throw new Error(`Two fields are named “${twice}”.`);
  if (broken)
    throw new Error(`“${broken.name}” is not valid JSON. If it is text, put it in quotes.`);
  const amount = typed.find(({ value }) => AMOUNT.test(value));
  if (amount)
    throw new Error(`Write “${amount.name}” as in 1234.50. If it is text, put it in quotes.`);
  return objectOf(typed);
}

/** @param {string} text */
function linesOf(text) {
  return text.split("\n").flatMap((line) => line.trim() || []);
}

/**
 * The check as JSON text. An `Error` says what is missing.
 * @param {Draft} draft
 */
export function checkOf(draft) {
  const decided = { accepted: linesOf(draft.accepted), rejected: linesOf(draft.rejected) };
  switch (draft.sort) {
    case "written": {
      const [value, ...aliases] = linesOf(draft.answers);
      if (!value) throw new Error("Write at least one accepted answer.");
      return JSON.stringify({ type: "written", value, aliases, ...decided });
    }
    case "reference":
      return JSON.stringify({ ...referenceOf(draft), ...decided });
    case "fields":
    case "json_value": {
      // As text, since a long whole number would lose digits on its way through a JavaScript number.
      const options = `"exact": ${draft.exact}, "ordered": ${!draft.anyOrder}`;
      const value = draft.sort === "fields" ? validFields(draft.fields) : validJson(draft.json);
      return `{"type": "json_value", ${options}, "value": ${value}}`;
    }
    case "tool_calls": {
      const calls = draft.calls.filter((each) => (each.name + each.lines).trim()).map(callOf);
      if (!calls.length) throw new Error("Name at least one tool.");
      const exact = draft.lenient ? false : draft.exact || null;
      const options = `"exact": ${exact}, "ordered": ${draft.ordered}`;
      return `{"type": "tool_calls", ${options}, "calls": [${calls.join(", ")}]}`;
    }
    case "other":
      if (!parsed(validJson(draft.other)).type) throw new Error('A check needs a "type".');
      return draft.other.trim();
  }
}

/** @param {Draft} draft */
function referenceOf({ reference, must, mustNot, share }) {
  const filled = (/** @type {Fact[]} */ facts) => facts.filter((each) => each.text.trim());
  if (!reference.trim()) throw new Error("Write the reference answer.");
  if (!filled(must).length) throw new Error("Give at least one fact that a reply must state.");
  if (!(Number(share) >= 1 && Number(share) <= 100))
    throw new Error("The share of facts is from 1 to 100.");
  const facts = { must: filled(must), must_not: filled(mustNot) };
  return { type: "reference", value: reference, ...facts, pass_at: Number(share) / 100 };
}

/** @param {Call} call */
function callOf({ name, lines }) {
  if (!name.trim()) throw new Error("A call has arguments, but no tool. Name it.");
  const members = linesOf(lines).map((line) => {
    const [, argument, value = ""] = /^([^=]*?)\s*=\s*(.*)$/.exec(line) ?? [];
    if (!argument) throw new Error(`Write “${line}” as name = value.`);
    return { name: argument, value };
  });
  return `{"name": ${JSON.stringify(name)}, "arguments": ${objectOf(members)}}`;
}

/** @param {string} text */
function validJson(text) {
  if (!text.trim()) throw new Error("Write or paste the JSON.");
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not valid JSON: ${/** @type {Error} */ (error).message}`);
  }
  if (!/^[[{]/.test(text.trim())) throw new Error("The JSON should be an object or an array.");
  return text;
}
