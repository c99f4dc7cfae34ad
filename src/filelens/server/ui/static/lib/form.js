// A form made from a tool's JSON schema. A field left blank is left out of the arguments.

import { el } from "./dom.js";

// Schemas do not say which strings hold many lines; their names do.
const MANY_LINES = /content|^(old|new)_string$|replacement$/;

function sample(schema) {
  if (schema.type === "array") return [sample(schema.items)];
  if (schema.type !== "object") return { string: "", integer: 0, boolean: false }[schema.type];
  const names = schema.required ?? Object.keys(schema.properties);
  return Object.fromEntries(names.map((name) => [name, sample(schema.properties[name])]));
}

function parseJson(name, text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${name} is not valid JSON: ${error.message}`);
  }
}

/** The control for one property, and how to turn its text into a value. */
function control(name, schema, required) {
  const area = (rows, placeholder) => el("textarea", { rows, placeholder });
  const choice = (values) =>
    el(
      "select",
      {},
      el("option", { value: "" }, "default"),
      values.map((value) => el("option", {}, value)),
    );
  if (schema.enum) return [choice(schema.enum), String];
  if (schema.type === "boolean") return [choice(["true", "false"]), (text) => text === "true"];
  if (schema.type === "integer") return [el("input", { type: "number" }), Number];
  if (schema.items?.type === "string") return [area(2, "one a line"), (text) => text.split("\n").filter(Boolean)];
  if (schema.type === "string") return [MANY_LINES.test(name) ? area(5) : el("input"), String];
  const json = area(7, JSON.stringify(sample(schema), null, 2));
  if (required) json.value = json.placeholder;
  return [json, (text) => parseJson(name, text)];
}

export function schemaForm({ properties, required = [] }) {
  const fields = Object.entries(properties).map(([name, schema]) => {
    const needed = required.includes(name);
    const [input, parse] = control(name, schema, needed);
    Object.assign(input, { name, className: "mono", spellcheck: false, ariaRequired: needed });
    const wide = needed || name === "path" || input.matches("textarea");
    const node = el(
      "label",
      { class: wide ? "field wide" : "field" },
      el("span", { class: "mono" }, name, needed && el("span", { class: "bad", title: "required" }, " *")),
      input,
      schema.description && el("small", {}, schema.description),
    );
    return { name, input, parse, node, needed };
  });
  // Empty text is a real value where it is required, as for a replacement that deletes.
  const given = ({ name, input, needed }) => input.value !== "" || (needed && MANY_LINES.test(name));
  return {
    node: el("div", { class: "fields body" }, fields.length ? fields.map((field) => field.node) : "No arguments."),
    values: () => Object.fromEntries(fields.filter(given).map(({ name, input, parse }) => [name, parse(input.value)])),
  };
}
