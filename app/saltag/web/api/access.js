/** What the key may do, found out by asking for what only some keys get. */

import { server } from "./calls.js";
import { send } from "./http.js";

export async function findAccess(signal) {
  const managesServer = await isAllowed(server.keys(), signal);
  const isAdmin = managesServer || (await isAllowed(server.collections(), signal));
  return { isAdmin, managesServer };
}

async function isAllowed(call, signal) {
  try {
    await send(call, { signal });
    return true;
  } catch (error) {
    if (error.code === "forbidden") return false;
    throw error;
  }
}
