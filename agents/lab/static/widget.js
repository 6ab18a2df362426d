// The host for `ga.Lab`. anywidget loads one module, so this one loads the others from its model.

/**
 * @typedef {object} Model
 * @property {(name: "_files") => Record<string, string>} get
 * @property {(content: unknown) => void} send
 * @property {(event: string, listener: (content: {reply?: string}) => void) => void} on
 * @property {(event: string, listener: (content: {reply?: string}) => void) => void} off
 */

/** @param {Record<string, string>} files @returns {Promise<typeof import("./lab.js")>} */
async function load(files) {
  /** @type {Record<string, string>} */
  const addresses = {};
  /** @param {string} name @returns {string} */
  function address(name) {
    const linked = () =>
      files[name].replace(/(?<=from ")\.\/(\w+\.js)(?=";)/g, (_, other) => address(other));
    return (addresses[name] ??= URL.createObjectURL(
      new Blob([linked()], { type: "text/javascript" }),
    ));
  }
  try {
    return await import(address("lab.js"));
  } finally {
    Object.values(addresses).forEach(URL.revokeObjectURL);
  }
}

/** JupyterLab, marimo and Colab each mark their theme in their own way. */
function isDark() {
  const marks = "[data-jp-theme-light=false], body.dark, body.vscode-dark, html[theme=dark]";
  return document.body.closest(marks) !== null;
}

/** @param {{model: Model, el: HTMLElement}} widget */
async function render({ model, el }) {
  const files = model.get("_files");
  const { mount } = await load(files);
  const holder = el.appendChild(document.createElement("div"));
  holder.dataset.lmSuppressShortcuts = "true"; // Or JupyterLab takes the keys for its cells.
  holder.addEventListener("keydown", (event) => event.stopPropagation());
  const shadow = holder.attachShadow({ mode: "open" }); // Neither side's styles reach the other.
  shadow.appendChild(document.createElement("style")).textContent = files["lab.css"];

  const waiting = "Waiting for Python. It may be running a cell, or compiling for the first time.";
  const lab = mount(shadow, { post: (intent) => model.send(intent), isDark, waiting });
  /** @param {{reply?: string}} content With no reply, it says that something has changed. */
  const listen = ({ reply }) => (reply ? lab.receive(JSON.parse(reply)) : lab.look());
  model.on("msg:custom", listen);
  lab.look();
  return () => {
    model.off("msg:custom", listen);
    lab.close();
  };
}

export default { render };
