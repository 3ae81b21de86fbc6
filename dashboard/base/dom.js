// Builds and updates elements. Data only ever becomes a text node or the value
// of an attribute, so it cannot become markup.

// Control characters, and those that reverse the text around them.
const UNPRINTABLE = /[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

// Spells them out, as in "\x1b".
export function printable(value) {
  return String(value).replace(UNPRINTABLE, (character) => {
    const digits = character.charCodeAt(0).toString(16).padStart(2, "0");
    return (digits.length > 2 ? "\\u" : "\\x") + digits;
  });
}

function isAbsent(value) {
  return value === null || value === undefined || value === false;
}

function toNodes(children) {
  return children.flat(Infinity)
      .filter((child) => !isAbsent(child) && child !== "")
      .map(
          (child) => child instanceof Node ?
              child :
              document.createTextNode(printable(child)));
}

// el("a.quiet", {href}, "text", child). The attributes may be left out.
// Children that are null or false are skipped, and arrays are flattened.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  const attributes =
      children[0]?.constructor === Object ? children.shift() : {};

  if (classes.length > 0) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "onclick")
      element.onclick = value;
    else if (!isAbsent(value))
      element.setAttribute(name, value === true ? "" : printable(value));
  }
  element.append(...toNodes(children));
  return element;
}

function patchNode(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  for (const {name} of [...old.attributes]) {
    // Whether a <details> is open is the reader's choice.
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (name !== "open" && old.getAttribute(name) !== value)
      old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  patchChildren(old, [...fresh.childNodes]);
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? ""}`;
}

function patchChildren(parent, children) {
  const spare = new Map();

  for (const old of parent.childNodes) {
    if (!spare.has(identity(old))) spare.set(identity(old), []);
    spare.get(identity(old)).push(old);
  }
  const wanted = children.map((fresh) => {
    const old = spare.get(identity(fresh))?.shift();
    if (old) patchNode(old, fresh);
    return old ?? fresh;
  });
  for (const old of [...spare.values()].flat()) old.remove();
  let place = parent.firstChild;
  for (const node of wanted) {
    if (node === place)
      place = place.nextSibling;
    else
      parent.insertBefore(node, place);
  }
}

// Gives parent these children, but keeps the elements that it already has, and
// with them the focus, the selection and the scroll position. Siblings that may
// change places need a "data-key".
export function patch(parent, ...children) {
  const focused = document.activeElement;

  patchChildren(parent, toNodes(children));
  if (focused !== document.activeElement && focused?.isConnected)
    focused.focus({preventScroll: true});
}
