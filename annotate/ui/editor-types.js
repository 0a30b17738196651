// @ts-check
// What a page and its editor give each other.

/**
 * @import { Figures } from "./figures.js"
 * @import { Mode } from "./modes.js"
 * @import { Answer, Asked } from "./questions.js"
 * @import { Shelf } from "./shelf.js"
 *
 * @typedef {object} Draft Null stands for a part that is still as the card has it.
 * @property {(Answer | null)[]} answers
 * @property {string | null} note
 * @property {Mode} mode
 * @property {number} question
 *
 * @typedef {object} Card
 * @property {string} id
 * @property {Asked[]} questions
 * @property {(string | null)[]} values One for each question, to start from.
 * @property {string} note
 * @property {boolean} [revising] It has a label, so a finished note can be saved at once.
 * @property {string} [ifUntouched] Said, in place of saving, when Enter would only repeat `values`.
 *
 * @typedef {object} Shortcut
 * @property {() => void} run
 * @property {boolean} [decides] It says something about the card, so the card must have been read.
 * @property {boolean} [leaves] It brings another card.
 * @property {boolean} [skips] It can be used on a card whose pictures are missing.
 *
 * @typedef {object} Page
 * @property {Shelf<Draft>} drafts
 * @property {HTMLElement} item It holds the card's panels.
 * @property {Figures} [figures]
 * @property {HTMLTextAreaElement} note
 * @property {string} noteName Such as "a note".
 * @property {HTMLDialogElement} help
 * @property {HTMLDialogElement} checkEditor While it is open, every key is its own.
 * @property {HTMLDialogElement} [lesson] The same.
 * @property {(key: string) => Shortcut | undefined} shortcut
 * @property {(values: (string | null)[]) => void} save
 * @property {() => void} [saveNote]
 * @property {() => void} [changed] A card has got or lost its draft.
 */

export {};
