/** Writes values and calls as Python source. */

export function pythonCall(name, positional = [], keywords = {}) {
  const given = Object.entries(keywords).filter(([, value]) => value !== undefined);
  const parts = [
    ...positional.map(literal),
    ...given.map(([keyword, value]) => `${keyword}=${literal(value)}`),
  ];
  return `${name}(${parts.join(", ")})`;
}

/** Marks text that is Python already. */
export class Source {
  constructor(text) {
    this.text = text;
  }
}

function literal(value) {
  if (value instanceof Source) return value.text;
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  // Every escape that JSON writes means the same in Python.
  return value === null ? "None" : JSON.stringify(value);
}
