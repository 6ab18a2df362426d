// The dialog with the code, the command and the file that reproduce the screen.

/** @import { Takeaway } from "./view.js" */
import { button, h } from "./dom.js";

/** @param {HTMLElement} parent @param {Takeaway} takeaway */
export function offerTakeaway(parent, { python, command, needsFile, file, toml }) {
  /** @param {string} title @param {string} text @param {HTMLElement[]} buttons */
  function block(title, text, ...buttons) {
    const code = h("pre", { tabIndex: 0, ariaLabel: title }, text);
    const copy = button("Copy", null, async () => {
      try {
        await navigator.clipboard.writeText(text);
        copy.textContent = "Copied";
      } catch {
        getSelection()?.selectAllChildren(code); // Some notebooks keep the clipboard to themselves.
        copy.textContent = "Press Ctrl+C";
      }
    });
    return h("section", {}, h("header", {}, h("h2", {}, title), ...buttons, copy), code);
  }

  const href = `data:application/toml;charset=utf-8,${encodeURIComponent(toml)}`;
  const download = button(
    `Download ${file}`,
    "take",
    () => h("a", { href, download: file }).click(),
    "primary",
  );
  const remark = command
    ? needsFile && `It reads ${file}, below.`
    : "No command does all of this, so use the Python.";
  /** @type {HTMLDialogElement} */
  const dialog = h(
    "dialog",
    { ariaLabel: "Take it away", onclose: () => dialog.remove() },
    h(
      "header",
      {},
      h("h1", {}, "Take it away"),
      button("Close", "close", () => dialog.close(), "bare"),
    ),
    block("Python", python),
    command && block("Command", command),
    remark && h("p", "empty", remark),
    block("World file", toml, download),
  );
  parent.appendChild(dialog).showModal();
}
