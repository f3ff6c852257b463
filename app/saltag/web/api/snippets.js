/** A call as a program to paste. Both kinds read the key from SALTAG_KEY, and never hold it. */

import { urlOf } from "./http.js";
import { pythonCall } from "./python.js";

export function asCurl(call) {
  return [
    `curl -X ${call.method} ${quoted(urlOf(call))}`,
    '-H "Authorization: Bearer $SALTAG_KEY"',
    call.json && `-H 'Content-Type: application/json' -d ${quoted(JSON.stringify(call.json))}`,
    // Not -F, which gives `;` and `,` in a name a meaning. With `./`, a file may be called `-`.
    call.reads && `--data-binary ${quoted(`@./${call.reads}`)}`,
    call.writes && `-o ${quoted(`./${call.writes}`)}`,
  ]
    .filter(Boolean)
    .join(" \\\n  ");
}

export function asPython(call) {
  const server = urlOf({ path: "." }).replace(/\/$/, "");
  return [
    ...(call.imports ?? []),
    "from saltag import Client",
    "",
    `with ${pythonCall("Client", [server])} as client:`,
    `    ${call.python}`,
  ].join("\n");
}

function quoted(text) {
  return `'${text.replaceAll("'", String.raw`'\''`)}'`;
}
