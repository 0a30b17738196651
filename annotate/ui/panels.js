// An item's content: exactly as stored or, on request, formatted.

import { fill, h } from "./dom.js";
import { Figures } from "./figures.js";
import { t } from "./language.js";
import { conversation } from "./steps.js";

export class Panels {
  constructor(api) {
    this.api = api;
    this.formatted = false;
    this.element = h("div", { class: "ak-panels", tabindex: 0, role: "region", "aria-label": t("Item") });
    this.figures = new Figures(this.element);
  }

  show(panels, exact = false) {
    if (panels !== this.panels) this.figures.show(panels);
    this.panels = panels;
    this.exact = exact;
    const bodies = [];
    const body = (text, pieces = [], source = "") => {
      if (!text.trim()) return h("div", { class: "ak-absent" }, t(text ? "(only white space)" : "(empty)"));
      const parts = pieces.map((piece) => (piece.style === "prose" ? piece.text : h("span", { class: "ak-code" }, piece.text)));
      const element = h("div", { class: "ak-text", dir: "auto", "data-source": exact && source ? source : null }, parts.length ? parts : text);
      if (!exact || !source) bodies.push([element, text]);
      return element;
    };
    const details = (text) => text && h("div", { class: "ak-details", dir: "auto" }, text);
    const passage = (each, source) =>
      h(
        "li",
        {},
        each.title && h("strong", { dir: "auto" }, each.title),
        body(each.pieces.map((piece) => piece.text).join(""), each.pieces, source),
        details(each.details),
      );
    const options = (panel) => h("div", { class: "ak-options" }, panel.turns.map((turn) => h("div", {}, h("h3", {}, turn.speaker), body(turn.text))));
    const draw = (panel) => {
      const element = section(panel);
      if (panel.attachments) this.figures.place(element, panel.attachments);
      return element;
    };
    const section = (panel) =>
      h(
        "section",
        { class: "ak-panel" },
        h("h2", { dir: "auto" }, panel.source || panel.holds !== "context" ? t(panel.title) : panel.title),
        panel.holds === "options" ? options(panel)
          : panel.source === "turns" ? conversation(panel.turns, (turn) => parts(turn, ""), exact)
          : panel.turns.flatMap((turn) => parts(turn, panel.source)),
      );
    const parts = (turn, source) => {
      const passages = turn.passages?.map((each, at) => passage(each, source && `passage ${at + 1}`));
      return [
        turn.speaker && h("h3", {}, turn.speaker),
        details(turn.details),
        turn.table?.length ? table(turn.table) : passages?.length ? h("ol", { class: "ak-passages" }, passages) : body(turn.text, turn.pieces, source),
      ];
    };
    const table = (rows) => h("div", { class: "ak-rows", tabindex: 0 }, h("table", {}, rows.map((row, at) => h("tr", {}, row.map((cell) => h(at ? "td" : "th", { dir: "auto" }, cell))))));
    const pair = panels.filter((panel) => panel.paired).map(draw);
    const after = panels.filter((panel) => panel.holds === "schema" && panels.some((each) => each.holds === "result"));
    const rest = panels.filter((panel) => !panel.paired && !after.includes(panel)).map(draw);
    fill(this.element, rest, pair.length > 0 && h("div", { class: "ak-pair" }, pair), after.map(draw));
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
    const place = element.scrollTop / element.scrollHeight;
    if (panels) await this.show(panels, this.exact);
    if (place && panels === this.panels) element.scrollTop = place * element.scrollHeight;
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
      if (figures.length) this.figures.place(body, this.figures.attachments);
    });
  }
}
