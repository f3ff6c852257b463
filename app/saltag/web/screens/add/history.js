/** The latest additions, each of which can be undone. */

import { send } from "../../api/http.js";
import { addressOf } from "../../lib/address.js";
import { h } from "../../lib/dom.js";
import { count, moment, number } from "../../lib/format.js";
import { button } from "../../ui/controls.js";
import { confirm } from "../../ui/dialog.js";
import { card, table } from "../../ui/layout.js";
import { toast } from "../../ui/toast.js";

const BATCHES_SHOWN = 20;
const SINCE = "edited or added again since";

export async function historyCard(collection, signal) {
  const { items } = await send(collection.calls.batches(), { signal });
  if (items.length === 0) return undefined;
  const row = (batch) => {
    const href = addressOf(collection.name, "examples", { batch: batch.batch, of: batch.added });
    return [
      moment(batch.started_at),
      batch.added > 0 ? h("a", { href }, count(batch.added, "picture")) : "None",
      number(batch.relabelled),
      number(batch.repeated),
      h(
        "div.row.end",
        button("small quiet risky", () => undo(collection, batch), "Undo"),
      ),
    ];
  };
  const columns = ["When", "Added", "Relabelled", "Repeated", "Actions"];
  return card(
    "Latest additions",
    undefined,
    table(columns, items.slice(0, BATCHES_SHOWN).map(row)),
  );
}

async function undo(collection, { batch }) {
  const plan = await send(collection.calls.previewUndo(batch));
  return confirm({
    title: "Undo this addition?",
    text: [
      `This deletes ${count(plan.deleted, "picture")}.`,
      plan.restored > 0 && ` It gives ${count(plan.restored, "picture")} the earlier labels back.`,
      plan.kept > 0 && ` It keeps ${count(plan.kept, "picture")} ${SINCE}.`,
    ],
    action: "Undo it",
    async submit() {
      if (collection.importJob?.report?.batch === batch) collection.importJob = undefined;
      const { deleted, kept } = await collection.apply(collection.calls.undo(batch));
      toast([
        `${count(deleted, "picture")} deleted.`,
        kept > 0 && ` Kept ${number(kept)} ${SINCE}.`,
      ]);
    },
  });
}
