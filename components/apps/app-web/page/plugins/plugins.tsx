// The running plugins, read again every second while they are shown.

import { call } from "../api.ts";
import { type Child, h, redraw } from "../dom.ts";
import { Header, Segments } from "../header.tsx";
import { IconButton } from "../icons.tsx";
import type { Fiber, Row } from "../protocol.ts";
import { act, change, state } from "../state.ts";
import { baseName, bytes, known, t } from "../words.ts";
import { Details, Switch, shortName } from "./details.tsx";
import { Graph, type Node } from "./graph.tsx";

const REFRESH_MS = 1000;
const MARGIN_PIXELS = 16;

let nodes: Node[] = [];
let rows: Row[] = [];
let width = 0;
let selected: string | null = null;
let preset: string | undefined;
let tab: "graph" | "services" | "rows" = "graph";
/** What the last switch did. */
let cascade: { row: Row; changes: { node: Node; before: string }[] } | null = null;

function nameOf({ id, preset: within, key }: Fiber): string {
  return id.includes("/") ? `${id}#${key}` : `${within ?? ""}:${id}`;
}

async function load(): Promise<void> {
  const asked = (preset ??= state.agents.at(-1)?.preset ?? state.setup?.defaults.preset);
  const answer = await call("plugins", { preset: asked, workspace: state.choices.workspace });
  if (asked !== preset) return;
  rows = answer.rows;
  const fibers = answer.fibers;
  const isOff = ({ id, preset: within }: Node) =>
    (within ?? asked) === asked && rows.some((row) => row.id === id && !row.enabled);
  const off = nodes
    .filter(isOff)
    .map((node): Node => ({ ...node, state: "off", memoryBytes: 0, detail: null, denials: [] }));
  const running = fibers.map((fiber): Node => {
    const providers = fiber.needs.flatMap(({ service, provider, optional }) => {
      const serving = fibers.find(({ key }) => key === provider);
      const name = serving ? nameOf(serving) : off.find(({ provides }) => provides.includes(service))?.name;
      return name ? [{ name, optional }] : [];
    });
    const once = new Map(providers.toSorted((a, b) => +b.optional - +a.optional).map((it) => [it.name, it]));
    return { ...fiber, name: nameOf(fiber), providers: [...once.values()] };
  });
  nodes = [...running, ...off.filter(({ name }) => !running.some((node) => node.name === name))];
}

async function poll(element: HTMLElement): Promise<void> {
  await act(load);
  while (element.isConnected) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    // The page already says when the connection is lost.
    if (element.isConnected && !document.hidden) await load().then(redraw, () => {});
  }
  cascade = null;
}

const flip = change(async (row: Row) => {
  const before = new Map(nodes.map((node) => [node.name, node.state]));
  cascade = null;
  await call("switch", { id: row.id, enabled: !row.enabled });
  await load();
  const all = nodes.map((node) => ({ node, before: before.get(node.name) ?? "off" }));
  cascade = { row, changes: all.filter((it) => it.node.state !== it.before && it.node.id !== row.id) };
});

const select = change((name: string | null) => (selected = name));

function measure({ clientWidth }: HTMLElement): void {
  if (width !== clientWidth - 2 * MARGIN_PIXELS) redraw();
  width = clientWidth - 2 * MARGIN_PIXELS;
}

function link(node: Node): Child {
  return (
    <button class="link" onclick={() => select(node.name)}>
      {node.id}
    </button>
  );
}

function Cascade() {
  if (!cascade) return null;
  const { row, changes } = cascade;
  return (
    <div class="cascade" role="status">
      <div>
        <p>
          {row.enabled
            ? t("{id} is off until Tenon ends.", { id: row.id })
            : t("{id} is on until Tenon ends.", { id: row.id })}{" "}
          {t("To keep it so, add to a patch:")} <code>{`- { id: ${row.id}, disabled: ${row.enabled} }`}</code>
        </p>
        {[...Map.groupBy(changes, ({ node, before }) => `${known(before)} → ${known(node.state)}`)].map(
          ([move, moved]) => (
            <p class="tags">
              <span class="badge">{move}</span>
              {moved.map(({ node }) => link(node))}
            </p>
          ),
        )}
      </div>
      <IconButton name="close" label={t("Close")} onclick={change(() => (cascade = null))} />
    </div>
  );
}

/** It holds the place of the details, so that selecting a plugin does not move the graph. */
function Overview() {
  const group = (title: string, members: Node[]) =>
    members.length > 0 && [<h3>{title}</h3>, <p class="tags">{members.map(link)}</p>];
  return (
    <aside class="side inspector overview">
      <p class="hint">
        {t(
          "Each plugin stands below those whose services it needs. Select one to see what it may do, or to switch it off.",
        )}
      </p>
      {group(
        t("Not running"),
        nodes.filter((node) => node.state !== "active"),
      )}
      {group(
        t("Denials"),
        nodes.filter(({ denials }) => denials.length > 0),
      )}
      <h3>{t("Memory")}</h3>
      <ul class="list">
        {nodes
          .toSorted((a, b) => b.memoryBytes - a.memoryBytes)
          .slice(0, 8)
          .map((node) => (
            <li>
              {node.id}
              <span class="hint">{bytes(node.memoryBytes)}</span>
            </li>
          ))}
      </ul>
    </aside>
  );
}

function services(): Child {
  const names = [...new Set(nodes.flatMap(({ needs }) => needs.map(({ service }) => service)))].sort();
  const cell = (chosen: (node: Node) => boolean) => (
    <td>
      <div class="tags">{nodes.filter(chosen).map(link)}</div>
    </td>
  );
  return (
    <table class="listing">
      <tr>
        <th>{t("Service")}</th>
        <th>{t("Provided by")}</th>
        <th>{t("Used by")}</th>
      </tr>
      {names.map((name) => (
        <tr key={name}>
          <td>
            <code>{shortName(name)}</code>
          </td>
          {cell((node) => node.state !== "off" && node.provides.includes(name))}
          {cell(({ needs }) => needs.some(({ service }) => service === name))}
        </tr>
      ))}
    </table>
  );
}

function switches(): Child {
  return (
    <table class="listing">
      <tr>
        <th>{t("Row")}</th>
        <th>{t("In")}</th>
        <th>{t("State")}</th>
        <th />
      </tr>
      {rows.map((row) => {
        const node = nodes.find(({ id }) => id === row.id);
        const shown = node?.state ?? (row.enabled ? null : "off");
        return (
          <tr key={row.id}>
            <td>{node ? link(node) : row.id}</td>
            <td class="hint">{row.presets.join(", ") || t("the profile")}</td>
            <td>{shown && [<span class={`dot ${shown}`} />, " ", known(shown)]}</td>
            <td>
              <Switch row={row} flip={flip} />
            </td>
          </tr>
        );
      })}
    </table>
  );
}

export function Plugins() {
  const node = nodes.find(({ name }) => name === selected);
  const active = nodes.filter((it) => it.state === "active");
  const memory = bytes(active.reduce((sum, { memoryBytes }) => sum + memoryBytes, 0));
  const changed = new Set(cascade?.changes.map((it) => it.node.name));
  const choosePreset = change((event: { currentTarget: HTMLSelectElement }) => {
    preset = event.currentTarget.value;
    return load();
  });
  return (
    <div class="page" key="plugins" mounted={(element) => void poll(element)}>
      <Header
        title={t("Plugins")}
        note={[
          baseName(state.choices.workspace ?? state.setup?.workspace ?? ""),
          " · ",
          t("{active} of {all} active · {memory}", { active: active.length, all: nodes.length, memory }),
        ]}
      >
        <select aria-label={t("Preset")} title={t("Preset")} value={preset} onchange={choosePreset}>
          {state.setup?.presets.map((name) => (
            <option value={name}>{name}</option>
          ))}
        </select>
        <Segments
          label={t("View")}
          of={[
            ["graph", t("Graph")],
            ["services", t("Services")],
            ["rows", t("Rows")],
          ]}
          chosen={tab}
          choose={(chosen) => (tab = chosen)}
        />
      </Header>
      <div class="split">
        <div class="plugins">
          <div class="scroll" key={tab} drawn={measure}>
            {tab === "graph" && (
              <Graph nodes={nodes} width={width} selected={selected} changed={changed} select={select} />
            )}
            {tab === "services" && services()}
            {tab === "rows" && switches()}
          </div>
          <Cascade />
        </div>
        {node ? (
          <Details node={node} nodes={nodes} row={rows.find(({ id }) => id === node.id)} flip={flip} select={select} />
        ) : (
          <Overview />
        )}
      </div>
    </div>
  );
}
