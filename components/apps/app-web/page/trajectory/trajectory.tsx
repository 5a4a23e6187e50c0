// Every turn's timeline and records. Only the rows in sight are in the document.

import { call } from "../api.ts";
import { type Child, type Description, classes, h, memo, redraw } from "../dom.ts";
import { Icon } from "../icons.tsx";
import type { Transcript } from "../protocol.ts";
import { act, change, state } from "../state.ts";
import { count, duration, known, t } from "../words.ts";
import { Inspector } from "./inspector.tsx";
import { Course, type Entry, type Turn, isBookkeeping } from "./model.ts";

const HEIGHTS = { turn: 92, entry: 30 };
const MARGIN_PIXELS = 400;
const REFRESH_MS = 700;
/** More bars than this in one lane could not be told apart. */
const MAX_BARS = 400;

type Row = { session: string; depth: number; top: number } & ({ turn: Turn } | { entry: Entry });

const courses = new Map<string, Course>();
const expanded = new Set<string>();
let selected: { session: string; entry: Entry } | null = null;
let [filter, showsAll] = ["", false];
let rows: Row[] | null = null;
let height = 0;
let scroller: HTMLElement | undefined;
let isLoading = false;
let reveal: "selected" | "end" | null = null;

async function load(session: string): Promise<void> {
  const course = courses.get(session) ?? new Course();
  courses.set(session, course);
  const briefs = await call("briefs", { session, from: course.entries.length });
  for (const brief of briefs) if (brief.seq === course.entries.length) course.add(brief);
  rows = null;
}

function refresh({ id, events, status }: Transcript): void {
  const hasRunningChild = status.subagents.some((child) => child.running && expanded.has(child.id));
  const isCurrent = (courses.get(id)?.entries.length ?? -1) >= events && !hasRunningChild;
  if (isLoading || isCurrent || state.link !== "open") return;
  const isFirst = !courses.has(id);
  isLoading = true;
  void act(async () => {
    const wasAtEnd = scroller && scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < HEIGHTS.entry;
    await Promise.all([id, ...expanded].map(load));
    const wanted = isFirst && "seq" in state.route ? courses.get(id)?.entries[state.route.seq ?? -1] : undefined;
    if (wanted)
      select(
        id,
        isBookkeeping(wanted) ? (wanted.turn.entries.findLast(({ lane }) => lane !== "other") ?? wanted) : wanted,
      );
    else if (wasAtEnd && !selected) reveal = "end";
  }).then(() =>
    setTimeout(() => {
      isLoading = false;
      redraw();
    }, REFRESH_MS),
  );
}

function layOut(root: string): Row[] {
  const laid: Row[] = [];
  height = 0;
  const matches = (entry: Entry) => `${entry.type} ${entry.source} ${entry.text}`.toLowerCase().includes(filter);
  const visit = (session: string, within: string[]) => {
    const depth = within.length;
    for (const turn of courses.get(session)?.turns ?? []) {
      const shown = turn.entries.filter((entry) => (showsAll || !isBookkeeping(entry)) && matches(entry));
      if (shown.length > 0 && turn.number > 0) {
        laid.push({ session, depth, top: height, turn });
        height += HEIGHTS.turn;
      }
      for (const entry of shown) {
        laid.push({ session, depth, top: height, entry });
        height += HEIGHTS.entry;
        if (entry.child && expanded.has(entry.child) && !within.includes(entry.child))
          visit(entry.child, [...within, session]);
      }
    }
  };
  visit(root, []);
  return laid;
}

function select(session: string, entry: Entry | undefined): void {
  selected = entry ? { session, entry } : null;
  reveal = "selected";
  redraw();
}

async function toggle(child: string): Promise<void> {
  rows = null;
  if (expanded.delete(child)) return;
  await load(child);
  expanded.add(child);
  rows = null;
}

function span({ started, time, turn }: Entry): Record<string, string> {
  const share = (moment: number) =>
    Math.min(100, (100 * (moment - turn.started)) / Math.max(1, turn.ended - turn.started));
  return { left: `min(${share(started)}%, 100% - 3px)`, width: `${share(time) - share(started)}%` };
}

function turnRow(session: string, turn: Turn): Child {
  const lanes = [
    ["input", t("Input")],
    ["model", t("Model")],
    ["tools", t("Tools")],
  ] as const;
  const bars = (lane: string) => {
    const all = turn.entries.filter((entry) => entry.lane === lane);
    return all.filter((_, index) => index % Math.ceil(all.length / MAX_BARS) === 0);
  };
  return [
    <h2>
      {t("Turn {turn}", { turn: turn.number })}
      <span>
        {duration(turn.ended - turn.started)} · {t("{count} tokens out", { count: count(turn.tokens) })}
      </span>
      {turn.reason !== "completed" && <span class="badge warn">{turn.reason ? known(turn.reason) : t("Open")}</span>}
    </h2>,
    lanes.map(([lane, label]) => (
      <div class="lane">
        <span>{label}</span>
        <div class="track">
          {bars(lane).map((entry) => (
            <i
              class={classes(lane, entry.isError && "failed", selected?.entry === entry && "selected")}
              style={span(entry)}
              title={`${entry.source} · ${duration(entry.time - entry.started)}`}
              onclick={() => select(session, entry)}
            />
          ))}
        </div>
      </div>
    )),
  ];
}

function entryRow(entry: Entry): Child {
  const { child, lane, seq, source, text, type, time, started, usage, size, shadowedBy } = entry;
  const tokens = usage?.outputTokens ?? size;
  return [
    <span class="seq">{seq}</span>,
    <span class={classes("badge source", lane, entry.isError && "failed")} title={type}>
      {lane === "other" ? type : source}
    </span>,
    child && (
      <button
        class="quiet disclose"
        tabindex="-1"
        aria-expanded={expanded.has(child)}
        onclick={change(() => toggle(child))}
      >
        <Icon name="chevron" />
        {t("Subagent")}
      </button>
    ),
    entry.replaces && (
      <span class="badge accent">
        {t("replaces {first}–{last}", { first: entry.replaces[0], last: entry.replaces[1] })}
      </span>
    ),
    <span class="name">{text}</span>,
    shadowedBy !== undefined && <span class="badge">{t("shadowed")}</span>,
    <span class="figure">{tokens !== undefined && count(tokens)}</span>,
    <span class="figure">{time > started && duration(time - started)}</span>,
    <div class="track">{lane !== "other" && <i class={lane} style={span(entry)} />}</div>,
  ];
}

function row(laid: Row): Child {
  const [key, isSelected] =
    "turn" in laid
      ? [`turn/${laid.turn.entries[0]?.seq}`, selected?.entry.turn === laid.turn]
      : [laid.entry.seq, selected?.entry === laid.entry];
  return memo(`${laid.session}/${key}`, [laid, isSelected && selected], () => describeRow(laid));
}

function describeRow(laid: Row): Description {
  const style = { top: `${laid.top}px`, "--depth": laid.depth };
  const nested = laid.depth > 0 && "nested";
  if ("turn" in laid) {
    return (
      <div class={classes("turn", nested)} style={style}>
        {turnRow(laid.session, laid.turn)}
      </div>
    );
  }
  const { entry, session } = laid;
  return (
    <div
      id={selected?.entry === entry ? "selected-record" : null}
      class={classes("record", nested, entry.shadowedBy !== undefined && "shadowed")}
      role="option"
      aria-selected={selected?.entry === entry}
      style={style}
      onclick={() => select(session, entry)}
    >
      {entryRow(entry)}
    </div>
  );
}

function pressed(event: KeyboardEvent): void {
  const records = (rows ?? []).filter((laid) => "entry" in laid);
  const at = records.findIndex(({ entry }) => entry === selected?.entry);
  const moves: Record<string, number> = {
    ArrowDown: at + 1,
    ArrowUp: at < 0 ? records.length - 1 : at - 1,
    Home: 0,
    End: records.length - 1,
  };
  const next = records[moves[event.key] ?? -1];
  const child = selected?.entry.child;
  if (next) select(next.session, next.entry);
  else if (event.key === "Enter" && child) void act(() => toggle(child));
  else if (event.key === "Escape") select("", undefined);
  else return;
  event.preventDefault();
}

function bringIntoSight(element: HTMLElement): void {
  const wanted = reveal;
  reveal = null;
  if (wanted === "end") element.scrollTop = element.scrollHeight;
  const top = wanted === "selected" && rows?.find((laid) => "entry" in laid && laid.entry === selected?.entry)?.top;
  if (typeof top !== "number") return;
  element.scrollTop = Math.min(Math.max(element.scrollTop, top + HEIGHTS.entry - element.clientHeight), top);
}

function reset(element: HTMLElement): void {
  courses.clear();
  expanded.clear();
  [scroller, selected, rows, filter, isLoading] = [element, null, null, "", false];
  redraw();
}

export function Trajectory({ transcript }: { transcript: Transcript }) {
  if (scroller?.isConnected) refresh(transcript);
  rows ??= layOut(transcript.id);
  const top = scroller?.scrollTop ?? 0;
  const inSight = rows.filter((laid) => laid.top > top - MARGIN_PIXELS && laid.top < top + innerHeight + MARGIN_PIXELS);
  const relay = <E,>(apply: (event: E) => unknown) =>
    change((event: E) => {
      apply(event);
      rows = null;
    });
  const shown = selected;
  return (
    <div class="split">
      <div class="trajectory">
        <div class="toolbar">
          <label class="search">
            <Icon name="search" />
            <input
              type="search"
              placeholder={t("Filter records")}
              aria-label={t("Filter records")}
              oninput={relay((event) => (filter = event.currentTarget.value.toLowerCase()))}
            />
          </label>
          <label class="choice">
            <input type="checkbox" checked={showsAll} onchange={relay(() => (showsAll = !showsAll))} />
            {t("All events")}
          </label>
          <span class="hint">{t("{count} events", { count: courses.get(transcript.id)?.entries.length ?? 0 })}</span>
        </div>
        <div
          class="scroll"
          role="listbox"
          aria-label={t("Trajectory")}
          aria-activedescendant={shown && "selected-record"}
          tabindex="0"
          mounted={reset}
          drawn={bringIntoSight}
          onscroll={redraw}
          onkeydown={pressed}
        >
          <div class="rows" style={{ height: `${height}px` }}>
            {inSight.map(row)}
          </div>
        </div>
      </div>
      {shown && (
        <Inspector {...shown} show={(seq) => select(shown.session, courses.get(shown.session)?.entries[seq ?? -1])} />
      )}
    </div>
  );
}
