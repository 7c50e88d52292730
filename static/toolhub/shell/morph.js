// Makes an element's content match new markup, keeping the nodes that are still there.
// Elements are matched by id, and the rest in order. Only attributes are copied, so a field that
// somebody has changed keeps its value. What is inside `data-keep` belongs to the browser.

const isOwnedByBrowser = (element, name) => name === "aria-disabled" || (name === "open" && element.matches("details, dialog"));
const isOurs = (node) => node.nodeType === Node.ELEMENT_NODE && node.hasAttribute("data-added");
export const typingIn = () => document.querySelector("textarea:focus, input:focus:read-write");
// A form's `id` property can be one of its fields.
const idOf = (node) => node.getAttribute?.("id") ?? "";

function update(node, wanted, aimed) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== wanted.nodeValue) node.nodeValue = wanted.nodeValue;
    return;
  }
  if (node.hasAttribute("data-keep") || node.matches("textarea:focus, select:focus, input:focus:read-write")) return;
  for (const { name } of [...node.attributes]) {
    if (!wanted.hasAttribute(name) && !isOwnedByBrowser(node, name)) node.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value && !isOwnedByBrowser(node, name)) node.setAttribute(name, value);
  }
  morph(node, wanted, aimed);
}

/** Pairs each wanted child with the present child that it stands for, if there is one. */
function pair(present, wanted) {
  const byId = new Map(present.filter(idOf).map((node) => [idOf(node), node]));
  const byKind = Map.groupBy(present.filter((node) => !idOf(node)), (node) => node.nodeName);
  return wanted.map((node) => {
    const match = idOf(node) ? byId.get(idOf(node)) : byKind.get(node.nodeName)?.shift();
    return [match?.nodeName === node.nodeName ? match : null, node];
  });
}

/** While the pointer aims at `aimed`, nothing is put in, taken out or reordered ahead of it.
 * What holds a field that is being typed in is never taken out. Both are marked `data-gone` instead. */
export function morph(parent, source, aimed = null) {
  const present = [...parent.childNodes].filter((node) => !isOurs(node));
  const pairs = pair(present, [...source.childNodes]);
  const kept = new Set(pairs.map(([match]) => match));
  const pinned = new Set(present.slice(0, present.findIndex((node) => node.contains(aimed)) + 1));
  for (const node of present.filter((each) => !kept.has(each))) {
    if (pinned.has(node) || node.contains(typingIn())) node.setAttribute?.("data-gone", "");
    else node.remove();
  }
  let next = pinned.size ? [...pinned].at(-1).nextSibling : parent.firstChild;
  for (const [match, wanted] of pairs) {
    const node = match ?? wanted;
    if (match) update(match, wanted, aimed);
    if (pinned.has(node)) continue;
    while (next?.hasAttribute?.("data-gone") && next !== node) next = next.nextSibling;
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}
