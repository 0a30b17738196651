// An item's content: exactly as stored or, on request, formatted.

import { Claims } from "./claims.js";
import { fill, h } from "./dom.js";
import { Figures } from "./figures.js";
import { t } from "./language.js";
import { laidOut, withTables } from "./panes.js";
import { passageText, SharedTexts, textOf } from "./shared.js";
import { conversation } from "./steps.js";

export class Panels {
  constructor(api) {
    this.api = api;
    this.formatted = false;
    this.element = h("div", { class: "ak-panels", tabindex: 0, role: "region", "aria-label": t("Item") });
    this.figures = new Figures(this.element);
    this.claims = new Claims(this.element);
    this.shared = new SharedTexts();
  }

  show(panels, exact = false) {
    if (panels !== this.panels) this.figures.show(panels);
    this.panels = panels;
    this.exact = exact;
    const bodies = [];
    const body = (text, pieces = [], source = "") => {
      if (!text.trim()) return h("div", { class: "ak-absent" }, t(text ? "(only white space)" : "(empty)"));
      const parts = pieces.flatMap((piece) => (piece.style === "prose" ? withTables(piece.text) : h("span", { class: "ak-code" }, withTables(piece.text))));
      const element = h("div", { class: "ak-text", dir: "auto", "data-source": exact && source ? source : null }, parts.length ? parts : withTables(text));
      if (!exact || !source) bodies.push([element, text]);
      return element;
    };
    const details = (text) => text && h("div", { class: "ak-details", dir: "auto" }, text);
    const passage = (each, source) => {
      const [text, title] = [passageText(each), each.title && h("strong", { dir: "auto" }, each.title)];
      const rest = [body(text, each.pieces, source), details(each.details)];
      return h("li", {}, this.shared.has(text) ? this.shared.fold(text, title, rest) : [title, ...rest]);
    };
    const options = (panel) => h("div", { class: "ak-options" }, panel.turns.map((turn) => h("div", {}, h("h3", {}, turn.speaker), body(turn.text))));
    const draw = (panel, isFolded) => {
      const element = section(panel);
      if (isFolded) fill(element, this.shared.fold(textOf(panel), element.firstChild, [...element.children].slice(1)));
      if (panel.attachments) this.figures.place(element, panel.attachments);
      return element;
    };
    const section = (panel) =>
      h(
        "section",
        { class: "ak-panel" },
        h("h2", { dir: "auto" }, panel.source || panel.holds !== "context" ? t(panel.title) : panel.title),
        panel.holds === "options" ? options(panel)
          : panel.source === "turns" ? conversation(panel.turns, (turn) => parts(turn, ""), exact, this.shared)
          : panel.title === "Input" && this.shared.openingOf(textOf(panel)) ? input(textOf(panel))
          : panel.turns.flatMap((turn) => parts(turn, panel.source)),
      );
    const input = (text) => {
      const opening = this.shared.openingOf(text);
      return [this.shared.fold(opening, null, [body(opening)]), text !== opening && body(text.slice(opening.length))];
    };
    const parts = (turn, source) => {
      const passages = turn.passages?.map((each, at) => passage(each, source && `passage ${at + 1}`));
      return [
        turn.speaker && h("h3", {}, turn.speaker),
        details(turn.details),
        turn.table?.length ? table(turn.table) : passages?.length ? h("ol", { class: "ak-passages" }, passages) : body(turn.text, turn.pieces, source),
      ];
    };
    const table = (rows) => h("div", { class: "ak-rows", tabindex: 0 }, h("table", {}, rows.map((row, at) => h("tr", {}, row.map((cell) => h(at ? "td" : "th", { dir: "auto" }, cell))))));
    fill(this.element, laidOut(panels, this.shared, draw, this.claims.caption));
    if (this.scrolled) this.element.scrollTop = 0; // reading it would force a layout
    this.scrolled = false;
    this.element.onscroll = () => (this.scrolled = true);
    this.element.dispatchEvent(new Event("ak-drawn"));
    if (this.formatted) return this.#format(bodies);
  }

  message(text) {
    this.panels = null;
    this.figures.show([]);
    fill(this.element, h("p", { class: "ak-empty", role: "status" }, t(text)));
  }

  async toggleFormatted() {
    this.formatted = !this.formatted;
    const { element, panels } = this;
    const scrollers = () => [element, ...element.querySelectorAll(".ak-pane")];
    const places = scrollers().map((each) => each.scrollTop / each.scrollHeight);
    if (panels) await this.show(panels, this.exact);
    if (panels === this.panels) scrollers().forEach((each, at) => places[at] && (each.scrollTop = places[at] * each.scrollHeight));
  }

  async #format(bodies) {
    const texts = bodies.map(([, text]) => text);
    const pages = await this.api("format", { texts }).catch(() => []); // the plain text stays
    pages.forEach((html, place) => {
      const [body] = bodies[place];
      const figures = [...body.querySelectorAll(".ak-figure")];
      if (!body.isConnected || figures.some((each) => !html.includes(each.textContent))) return; // Markdown must not hide a picture
      body.className = "ak-formatted";
      body.innerHTML = html; // the server renders it without HTML, images or links
      for (const table of body.querySelectorAll("table")) table.tabIndex = 0; // a wide one scrolls
      if (figures.length) this.figures.place(body, this.figures.attachments);
    });
  }
}
