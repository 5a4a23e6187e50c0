// One plugin: its switch, authority, wiring and denials.

import { type Child, h } from "../dom.ts";
import { Facts } from "../header.tsx";
import { IconButton } from "../icons.tsx";
import type { Row } from "../protocol.ts";
import { Json } from "../text.tsx";
import { ago, bytes, known, t } from "../words.ts";
import type { Node } from "./graph.tsx";

export function shortName(name: string): string {
  return name.replace(/^tenon:agent\//, "");
}

export function Switch({ row, flip }: { row: Row; flip: (row: Row) => void }) {
  return (
    <button
      class="switch"
      role="switch"
      aria-checked={row.enabled}
      aria-label={row.id}
      disabled={row.fixed}
      title={row.fixed ? t("It is required, so it stays on.") : t("Until Tenon ends")}
      onclick={() => flip(row)}
    />
  );
}

export function Details(given: {
  node: Node;
  nodes: Node[];
  row?: Row;
  flip: (row: Row) => void;
  select: (name: string | null) => void;
}) {
  const { node, nodes, row, select } = given;
  const section = (title: string, parts: Child[]) =>
    parts.length > 0 && [
      <h3>{title}</h3>,
      <ul class="list">
        {parts.map((part) => (
          <li>{part}</li>
        ))}
      </ul>,
    ];
  const tags = (title: string, names: string[]) =>
    names.length > 0 && [
      <h3>{title}</h3>,
      <p class="tags">
        {names.map((name) => (
          <code>{shortName(name)}</code>
        ))}
      </p>,
    ];
  const link = (other: Node) => (
    <button class="link" onclick={() => select(other.name)}>
      {other.id}
    </button>
  );
  // Interfaces that have no words of their own are listed below by name.
  const worded = node.powers.filter((power) => !/^(call|provide|listen to) \S+$/.test(power));
  const powers = worded.map((power) => known(power.replace(/ \(tenon:\S+\)$/, "")));
  const users = nodes.filter(({ providers }) => providers.some(({ name }) => name === node.name));
  return (
    <aside class="side inspector" aria-label={node.id}>
      <header>
        <h2>{node.id}</h2>
        {row && <Switch row={row} flip={given.flip} />}
        <IconButton name="close" label={t("Close")} onclick={() => select(null)} />
      </header>
      {node.detail && <p class={node.state === "failed" ? "notice error" : "notice warning"}>{node.detail}</p>}
      <Facts
        of={[
          [t("State"), [<span class={`dot ${node.state}`} />, " ", known(node.state)]],
          [t("Plugin"), node.source || t("Mounted by another plugin")],
          [t("Preset"), node.preset],
          [t("Memory"), node.state === "active" && `${bytes(node.memoryBytes)} / ${bytes(node.memoryLimitBytes)}`],
        ]}
      />
      {section(
        t("Denials"),
        node.denials.map(({ tried, remedy, count, timeMs }) => [
          <span class="bad">{tried}</span>,
          <span class="hint">
            ×{count} · {ago(timeMs)}
          </span>,
          <code class="remedy">{remedy}</code>,
        ]),
      )}
      {section(t("It may"), [...powers, t("add tools, prompt sections and commands of its own")])}
      {section(
        t("Needs"),
        node.needs.map(({ service, provider, optional }) => {
          const other = nodes.find(({ key }) => key === provider);
          return [
            <code>{shortName(service)}</code>,
            optional && <span class="hint">{t("optional")}</span>,
            other ? link(other) : <span class="bad">{t("no provider")}</span>,
          ];
        }),
      )}
      {tags(t("Provides"), node.provides)}
      {users.length > 0 && [<h3>{t("Used by")}</h3>, <p class="tags">{users.map(link)}</p>]}
      {tags(t("Listens to"), node.listens)}
      {tags(t("Emits"), node.emits)}
      <details>
        <summary>{t("Grants")}</summary>
        <Json of={node.grants} />
      </details>
    </aside>
  );
}
