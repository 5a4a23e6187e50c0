// Fibers in layers: each stands below those whose services it needs.

import { classes, h } from "../dom.ts";
import type { Fiber, FiberState } from "../protocol.ts";
import { bytes, known, t } from "../words.ts";

const NODE = { width: 138, height: 42 };
const GAP = { x: 8, line: 14, layer: 46 };
const CASCADE_STEP_MS = 160;

/** A row that was switched off keeps its place, as it last was. */
export interface Node extends Omit<Fiber, "state"> {
  name: string;
  state: FiberState | "off";
  /** The nodes that provide the services that it needs, or did. */
  providers: { name: string; optional: boolean }[];
}

interface Place {
  x: number;
  y: number;
  layer: number;
}

function needed(node: Node | undefined): string[] {
  return node?.providers.flatMap(({ name, optional }) => (optional ? [] : name)) ?? [];
}

/** For each node, all that it rests on. */
function foundations(nodes: Map<string, Node>): Map<string, Set<string>> {
  const all = new Map<string, Set<string>>();
  for (const [name, node] of nodes) {
    const found = new Set(needed(node));
    for (const provider of found) for (const next of needed(nodes.get(provider))) found.add(next);
    all.set(name, found);
  }
  return all;
}

function layOut(nodes: Node[], beneath: Map<string, Set<string>>, width: number): Map<string, Place> {
  const depths = new Map<string, number>();
  const weight = ({ name }: Node) => beneath.get(name)?.size ?? 0;
  for (const node of nodes.toSorted((a, b) => weight(a) - weight(b))) {
    depths.set(node.name, 1 + Math.max(-1, ...needed(node).map((name) => depths.get(name) ?? -1)));
  }
  const places = new Map<string, Place>();
  const fit = Math.max(1, Math.floor((width + GAP.x) / (NODE.width + GAP.x)));
  const isProvider = ({ name }: Node) => +nodes.some((other) => needed(other).includes(name));
  const middle = (node: Node) =>
    needed(node).reduce((sum, name, _, all) => sum + (places.get(name)?.x ?? 0) / all.length, 0);
  let y = 0;
  for (let layer = 0; places.size < nodes.length; layer += 1) {
    // In a layer of several lines providers come last, so that what hangs from them passes behind nothing.
    const members = nodes.filter(({ name }) => depths.get(name) === layer);
    members.sort((a, b) => isProvider(a) - isProvider(b) || a.id.localeCompare(b.id));
    for (let lines = Math.ceil(members.length / fit); lines > 0; lines -= 1) {
      const line = members.splice(0, Math.floor(members.length / lines)).sort((a, b) => middle(a) - middle(b));
      const left = (width - line.length * (NODE.width + GAP.x) + GAP.x) / 2;
      line.forEach(({ name }, index) => places.set(name, { x: left + index * (NODE.width + GAP.x), y, layer }));
      y += NODE.height + (lines > 1 ? GAP.line : GAP.layer);
    }
  }
  return places;
}

export function Graph(given: {
  nodes: Node[];
  width: number;
  selected: string | null;
  changed: Set<string>;
  select: (name: string) => void;
}) {
  const { nodes, width, selected, changed } = given;
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const beneath = foundations(byName);
  const places = layOut(nodes, beneath, width);
  const links = nodes.flatMap((node) => node.providers.map((provider) => ({ node, ...provider })));
  const near = links.filter(({ node, name }) => node.name === selected || name === selected);
  const isNear = (node: Node) =>
    changed.has(node.name) || near.some((link) => link.node === node || link.name === node.name);

  const line = (link: (typeof links)[number]) => {
    const [from, to] = [places.get(link.name), places.get(link.node.name)];
    const isImplied = needed(link.node).some((other) => beneath.get(other)?.has(link.name));
    if (!from || !to || ((link.optional || isImplied) && !near.includes(link))) return null;
    const [x1, y1, x2, y2] = [from.x + NODE.width / 2, from.y + NODE.height, to.x + NODE.width / 2, to.y];
    const bend = Math.max(GAP.layer, y2 - y1) / 2;
    const style = classes(
      near.includes(link) && "near",
      link.optional && "optional",
      byName.get(link.name)?.state !== "active" && "broken",
    );
    return <path class={style} d={`M${x1} ${y1}C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2}`} />;
  };
  const box = ([name, { x, y, layer }]: [string, Place]) => {
    const node = byName.get(name) as Node;
    const denied = node.denials.reduce((sum, { count }) => sum + count, 0);
    return (
      <button
        key={name}
        class={classes("node", node.state, near.length > 0 && !isNear(node) && "far", changed.has(name) && "changed")}
        title={node.id}
        aria-pressed={name === selected}
        style={{
          left: `${x}px`,
          top: `${y}px`,
          width: `${NODE.width}px`,
          height: `${NODE.height}px`,
          "--delay": `${layer * CASCADE_STEP_MS}ms`,
        }}
        onclick={() => given.select(name)}
      >
        <span class={`dot ${node.state}`} />
        <span class="name">{node.id}</span>
        {denied > 0 && (
          <span class="badge bad" title={t("Denials")}>
            {denied}
          </span>
        )}
        <small>
          {node.state === "active" ? bytes(node.memoryBytes) : known(node.state)}
          {node.preset && ` · ${node.preset}`}
        </small>
      </button>
    );
  };
  const size = {
    width: `${width}px`,
    height: `${Math.max(0, ...[...places.values()].map(({ y }) => y)) + NODE.height}px`,
  };
  return (
    <div class="graph" style={size}>
      <svg aria-hidden style={size}>
        {links.map(line)}
      </svg>
      {[...places].map(box)}
    </div>
  );
}
