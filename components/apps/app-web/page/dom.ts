// Describes elements, and brings the document in line with a description. A string only ever becomes
// a text node or an attribute's value: nothing in the page parses HTML.

export type Child = Description | string | number | boolean | null | undefined | readonly Child[];

type Handlers<E> = {
  [K in keyof HTMLElementEventMap as `on${K}`]?: (event: HTMLElementEventMap[K] & { currentTarget: E }) => void;
};

type Properties<E> = Handlers<E> & {
  key?: string | number;
  style?: Record<string, string | number>;
  /** Runs once the element is in the document. */
  mounted?: (element: E) => void;
  /** Runs after each drawing, the first included. */
  drawn?: (element: E) => void;
  [attribute: string]: unknown;
};

export interface Description {
  tag: string;
  properties: Properties<Element>;
  children: Child;
  memo?: { inputs: readonly unknown[]; describe: () => Description };
}

interface Drawn {
  node: Element | Text;
  from: Description | string;
  children: Map<string, Drawn>;
  inputs?: readonly unknown[];
}

declare global {
  namespace JSX {
    type Element = Description;
    type ElementType = keyof IntrinsicElements | ((properties: never) => Description | null);
    type IntrinsicElements = { [K in keyof HTMLElementTagNameMap]: Properties<HTMLElementTagNameMap[K]> } & {
      [K in "svg" | "path"]: Properties<SVGElement>;
    };
    interface IntrinsicAttributes {
      key?: string | number;
    }
    interface ElementChildrenAttribute {
      children: unknown;
    }
  }
}

export function h(
  tag: string | ((properties: object) => Description | null),
  properties: Properties<Element> | null,
  ...children: Child[]
): Description {
  if (typeof tag === "string") return { tag, properties: properties ?? {}, children };
  const described = tag({ ...properties, children });
  if (described && properties?.key !== undefined) described.properties.key = properties.key;
  return described as Description;
}

/** Is described again only when one of its inputs is another value. */
export function memo(key: string | number, inputs: readonly unknown[], describe: () => Description): Description {
  return { tag: "", properties: { key }, children: null, memo: { inputs, describe } };
}

export function classes(...names: (string | false | null | undefined)[]): string {
  return names.filter(Boolean).join(" ");
}

let afterwards: (() => void)[] = [];

function flatten(child: Child, position: string, into: Map<string, Description | string>): typeof into {
  if (Array.isArray(child)) child.forEach((inner: Child, index) => flatten(inner, `${position}.${index}`, into));
  else if (typeof child === "string" || typeof child === "number") into.set(position, String(child));
  else if (child && child !== true) {
    const { tag, properties } = child as Description;
    const keyed = `${tag}#${properties.key}`;
    into.set(properties.key === undefined || into.has(keyed) ? tag + position : keyed, child as Description);
  }
  return into;
}

function drawChildren(parent: Element, before: Map<string, Drawn>, children: Child): Map<string, Drawn> {
  const wanted = flatten(children, "", new Map());
  // Removing first means that what stays is not moved, which would lose its focus or reload its frame.
  for (const [key, { node }] of before) if (!wanted.has(key)) node.remove();
  const after = new Map<string, Drawn>();
  let previous: Node | null = null;
  for (const [key, description] of wanted) {
    const drawn = draw(parent, before.get(key), description);
    const next: Node | null = previous ? previous.nextSibling : parent.firstChild;
    if (drawn.node !== next) parent.insertBefore(drawn.node, next);
    previous = drawn.node;
    after.set(key, drawn);
  }
  return after;
}

function draw(parent: Element, old: Drawn | undefined, from: Description | string): Drawn {
  if (typeof from === "string") {
    const node = (old?.node as Text | undefined) ?? new Text();
    if (old?.from !== from) node.data = from;
    return { node, from, children: new Map() };
  }
  if (from.memo) {
    const { inputs, describe } = from.memo;
    if (old?.inputs?.every((input, index) => input === inputs[index])) return old;
    return { ...draw(parent, old, describe()), inputs };
  }
  const earlier = old?.from as Description | undefined;
  if (old && earlier?.tag !== from.tag) {
    old.node.remove();
    return draw(parent, undefined, from);
  }
  const namespace = from.tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const node = (old?.node as Element | undefined) ?? document.createElementNS(namespace, from.tag);
  const children = drawChildren(node, old?.children ?? new Map(), from.children);
  const [had, has] = [earlier?.properties ?? {}, from.properties];
  for (const name of Object.keys({ ...had, ...has })) assign(node, name, had[name], has[name]);
  if (!old && has.mounted) afterwards.push(() => has.mounted?.(node));
  if (has.drawn) afterwards.push(() => has.drawn?.(node));
  return { node, from, children };
}

function assign(node: Element, name: string, had: unknown, value: unknown): void {
  if (name === "key" || name === "mounted" || name === "drawn") return;
  if (name === "value" || name === "checked") {
    if (Reflect.get(node, name) !== value) Reflect.set(node, name, value);
  } else if (had === value) {
    return;
  } else if (name.startsWith("on")) {
    if (had) node.removeEventListener(name.slice(2), had as EventListener);
    if (value) node.addEventListener(name.slice(2), value as EventListener);
  } else if (name === "style") {
    const { style } = node as HTMLElement;
    for (const part of Object.keys(had ?? {})) style.removeProperty(part);
    for (const [part, setting] of Object.entries(value ?? {})) style.setProperty(part, String(setting));
  } else if (value === undefined || value === null || (value === false && !name.startsWith("aria-"))) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value === true && !name.startsWith("aria-") ? "" : String(value));
  }
}

let describePage: () => Child = () => null;
let page = new Map<string, Drawn>();
let isDue = false;

/** Draws the page before the next frame. */
export function redraw(): void {
  if (isDue) return;
  isDue = true;
  requestAnimationFrame(() => {
    isDue = false;
    page = drawChildren(document.body, page, describePage());
    const due = afterwards;
    afterwards = [];
    for (const run of due) run();
  });
}

export function mount(describe: () => Child): void {
  describePage = describe;
  redraw();
}
