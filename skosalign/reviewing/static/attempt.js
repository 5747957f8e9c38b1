// The try-it box: the subjects of one record, and what the rules make of them.

import { latest, remember, tab } from "./api.js";
import { counted, fill, h } from "./dom.js";
import { empty, pill, relation, ruleList, side, sureness, term } from "./parts.js";
import { picker, token } from "./picker.js";
import { visitQueue } from "./queue.js";

const FATES = { assigned: "assigned", below: "under the cut-off", offered: "left to a person" };

export function attempt() {
  const askAttempt = latest("attempt");
  const tokens = h("span", { style: { display: "contents" } });
  const results = h("div.panel.sheet", { "aria-live": "polite" });
  const titles = h("div.ranked-titles", h("span", "Target and its confidence"), h("span", "Rules that speak for it"));
  const subjects = () => tab.subjects ?? [];
  const without = (concept) => subjects().filter((other) => other.iri !== concept.iri);
  const box = picker("left", "Add a source subject",
    (concept) => change([...without(concept), concept]), () => change(subjects().slice(0, -1)));

  function change(list) {
    remember({ subjects: list });
    box.input.focus();
    return refresh();
  }

  const source = (rule) => h("span.rule", side(rule.left), " ", relation(rule.relation));
  const entry = (concept) =>
    h("li",
      h("div.stack", h("div.right", term(concept)),
        h("div.row", sureness(concept.confidence), pill(concept.fate, FATES[concept.fate]))),
      h("div", ruleList(concept.rules, (rule) => visitQueue({}, rule), source),
        concept.more > 0 && h("p.soft", `and ${counted(concept.more, "weaker rule")}`)));

  async function refresh() {
    fill(tokens, subjects().map((concept) => token(concept, () => change(without(concept)))));
    const answer = await askAttempt({ subjects: subjects().map((concept) => concept.iri) });
    if (!answer) return;
    if (answer.concepts.length) fill(results, titles, h("ol.ranked", answer.concepts.map(entry)));
    else if (subjects().length) fill(results, empty("No rule matches", "A record with these subjects would be left untranslated."));
    else fill(results, empty("No subjects yet", "Type a few letters of a label or a notation, and press Enter."));
  }

  const element = h("div.page.narrow.stack",
    h("div", h("h1", "Try it"),
      h("p.soft", `Enter the subjects of a record to see its targets and the rules behind them, with your decisions and the cut-off ${tab.cutoff.toFixed(2)}.`)),
    h("div.panel.row", tokens, box.element), results);
  return { element, refresh, keys: { "/": () => box.input.focus() }, focus: box.input };
}
