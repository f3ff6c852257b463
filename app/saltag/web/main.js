/** Starts the page: signs in, then shows the screen that the address names. */

import { findAccess } from "./api/access.js";
import { currentKey, forgetKey, onKeyRefused, takeKeyFromAddress } from "./api/session.js";
import { screenFor } from "./routes.js";
import { signInScreen } from "./screens/sign-in.js";
import { showHeader } from "./ui/header.js";
import { loadInto } from "./ui/states.js";

const main = document.getElementById("main");
let access = null;
let visit = new AbortController();

async function navigate(refusal) {
  if (takeKeyFromAddress()) access = null;
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();

  await loadInto(main, signal, async () => {
    if (!currentKey()) {
      showHeader();
      return signInScreen({ refusal, onSignIn: () => navigate() });
    }
    access ??= await findAccess(signal);
    return screenFor({ access, signal });
  });
  if (signal.aborted) return;
  scrollTo(0, 0);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

onKeyRefused((problem) => {
  forgetKey();
  access = null;
  navigate(problem);
});
addEventListener("hashchange", () => navigate());
// A browser leaves the page for a file that is dropped where nothing takes it.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (event.dataTransfer.types.includes("Files")) event.preventDefault();
  });
}
navigate();
