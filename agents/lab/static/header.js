// The bar at the top: the world's name, the four modes, undo, and ways in and out.

/** @import { Link } from "./link.js" */
/** @import { Mode, View } from "./view.js" */
import { button, h, offer, segments } from "./dom.js";

/**
 * @param {Link} link
 * @param {() => View} current
 * @param {(message: string) => void} complain
 * @param {() => void} switchTheme
 */
export function header(link, current, complain, switchTheme) {
  const worlds = h("select", { ariaLabel: "World" });
  worlds.onchange = () => worlds.value && link.instead({ do: "open", name: worlds.value });

  const picker = h("input", { type: "file", hidden: true });
  picker.onchange = async () => {
    const [file] = picker.files ?? [];
    const most = current().limits.bytes;
    if (file && file.size > most)
      complain(`${file.name} is past the lab's limit of ${most.toLocaleString("en")} bytes.`);
    else if (file) {
      const bytes = new Uint8Array(await file.arrayBuffer());
      const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
      link.instead({ do: "upload", name: file.name, content });
    }
    picker.value = "";
  };

  /** @type {[Mode, string][]} */
  const names = [
    ["build", "Build"],
    ["plan", "Plan"],
    ["learn", "Learn"],
    ["drive", "Drive"],
  ];
  const modes = segments(
    "Mode",
    names,
    (mode) => link.instead({ do: "show", mode }),
    "segments modes",
  );
  const undo = button("Undo", "undo", () => link.send({ do: "undo" }), "bare");
  const redo = button("Redo", "redo", () => link.send({ do: "redo" }), "bare");
  const take = () => link.instead({ do: "export" });
  const element = h(
    "header",
    "top",
    h(
      "div",
      "side",
      h("h1", {}, h("i", "logo"), h("span", {}, "Gridworld lab")),
      worlds,
      button("Open", "open", () => picker.click(), "terse"),
      picker,
    ),
    modes.element,
    h(
      "div",
      "side",
      undo,
      redo,
      button("Light or dark", "theme", switchTheme, "bare"),
      button("Take it away", "take", take, "terse"),
    ),
  );

  /** @param {View} view */
  function show({ mode, world, builtIns, isBuiltIn, canUndo, canRedo }) {
    /** @type {[string, string][]} */
    const entries = builtIns.map((name) => [name, name]);
    const own = builtIns.includes(world.name) ? `${world.name}, edited` : world.name;
    offer(worlds, isBuiltIn ? entries : [["", own], ...entries], isBuiltIn ? world.name : "");
    modes.show(mode);
    undo.disabled = !canUndo;
    redo.disabled = !canRedo;
  }

  return { element, show };
}
