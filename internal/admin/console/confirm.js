// Asks before a step that cannot be undone.

import { $ } from "./dom.js";

// confirmAction runs action if the operator agrees. If that fails, the dialog stays
// open and says why.
export function confirmAction(title, text, verb, action) {
  const yes = $("confirm-yes");
  $("confirm-title").replaceChildren(...title);
  $("confirm-text").textContent = text;
  $("confirm-trouble").textContent = "";
  yes.textContent = verb;
  yes.onclick = async () => {
    yes.disabled = true;
    await action().then(() => $("confirm").close(), (error) => { $("confirm-trouble").textContent = error.message; });
    yes.disabled = false;
  };
  $("confirm").showModal();
}

$("confirm-no").onclick = () => $("confirm").close();
