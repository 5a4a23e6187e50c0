// A conversation: its latest entries, with earlier ones fetched as the person scrolls up.

import { call } from "../api.ts";
import { classes, h, redraw } from "../dom.ts";
import { Icon, IconButton } from "../icons.tsx";
import type { Transcript } from "../protocol.ts";
import { act, agent, href, state } from "../state.ts";
import { Prose } from "../text.tsx";
import { t } from "../words.ts";
import { Asks } from "./asks.tsx";
import { Composer } from "./composer.tsx";
import { Reasoning, entry } from "./items.tsx";
import { WorkspacePicker } from "./pickers.tsx";

const LOAD_WITHIN_PIXELS = 1200;
const END_WITHIN_PIXELS = 32;
/** While the person is at the end, older entries than these leave the page. */
const MAX_ITEMS_AT_END = 300;

let scroller: HTMLElement | undefined;
let followsEnd = true;
let lastTop = 0;
let isLoading = false;
/** The distance to the end before earlier entries were put in, which is to stay as it was. */
let keptDistance: number | null = null;

function keepPlace(): void {
  if (!scroller) return;
  if (followsEnd) scroller.scrollTop = scroller.scrollHeight;
  else if (keptDistance !== null) scroller.scrollTop = scroller.scrollHeight - keptDistance;
  [keptDistance, lastTop] = [null, scroller.scrollTop];
}

function showEnd(): void {
  followsEnd = true;
  redraw();
}

async function loadEarlier(): Promise<void> {
  const { id, epoch, items } = state.transcript ?? {};
  const before = items?.[0]?.index;
  if (isLoading || !id || !before || !scroller || scroller.scrollTop > LOAD_WITHIN_PIXELS || state.link !== "open")
    return;
  isLoading = true;
  await act(async () => {
    const earlier = await call("earlier", { session: id, before });
    const { transcript } = state;
    if (!scroller || !transcript || transcript.epoch !== epoch || transcript.items[0]?.index !== before) return;
    transcript.items = [...earlier, ...transcript.items];
    keptDistance = scroller.scrollHeight - scroller.scrollTop;
  });
  requestAnimationFrame(() => (isLoading = false));
}

function scrolled({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
  const isAtEnd = scrollHeight - scrollTop - clientHeight < END_WITHIN_PIXELS;
  // Content that grows moves the end away too, but only the person scrolls up.
  const follows = isAtEnd || (followsEnd && scrollTop >= lastTop);
  if (follows !== followsEnd) redraw();
  [followsEnd, lastTop] = [follows, scrollTop];
  void loadEarlier();
}

const sizes = new ResizeObserver(() => followsEnd && keepPlace());

function adopt(element: HTMLElement): void {
  [scroller, followsEnd] = [element, true];
  sizes.disconnect();
  for (const watched of [element, ...element.children]) sizes.observe(watched);
  showEnd();
}

export function Chat({ transcript }: { transcript: Transcript }) {
  const { id, draft, status, isSubagent, problem } = transcript;
  if (followsEnd && transcript.items.length > 2 * MAX_ITEMS_AT_END)
    transcript.items = transcript.items.slice(-MAX_ITEMS_AT_END);
  const asks = state.asks.filter((ask) => ask.agent === id || ask.session === id);
  const isWorking = (agent()?.isBusy ?? (isSubagent && status.running)) && asks.length === 0;
  return (
    <div class={classes("chat", !agent() && !isSubagent && "stored")}>
      <div
        class="scroll"
        role="log"
        aria-label={t("Chat")}
        aria-busy={isWorking}
        tabindex="0"
        mounted={adopt}
        drawn={keepPlace}
        onscroll={(event) => scrolled(event.currentTarget)}
      >
        <div class="column">
          {transcript.items.map((item) => entry(item, transcript))}
          {draft && (
            <article class="item draft">
              {draft.reasoning && (
                <Reasoning id={`${id}/draft`} text={draft.reasoning} isOpen={draft.markdown.length === 0} />
              )}
              <Prose of={draft.markdown} />
            </article>
          )}
          {isWorking && (
            <p class="working">
              <span class="spinner" />
              {t("Working")}
            </p>
          )}
          {problem && <p class="notice error">{problem}</p>}
        </div>
      </div>
      <div class="dock">
        {!followsEnd && <IconButton name="down" class="to-end" label={t("Go to the end")} onclick={showEnd} />}
        <Asks asks={asks} />
        <div class="column">
          {status.queued.map(({ id: key, text, steers }) => (
            <p key={key} class="queued">
              <span class="badge">{steers ? t("Steering") : t("Queued")}</span>
              <span class="name">{text}</span>
            </p>
          ))}
          {!isSubagent && <Composer sent={showEnd} />}
        </div>
      </div>
    </div>
  );
}

export function Welcome() {
  const lacksKey = state.setup?.providers.every(({ notReady, defaultModel }) => notReady || !defaultModel);
  return (
    <div class="welcome scroll">
      <div class="column">
        <h2>{t("What shall we build?")}</h2>
        <WorkspacePicker />
        <Composer sent={showEnd} />
        {lacksKey && (
          <a class="notice warning" href={href({ view: "settings" })}>
            <Icon name="warning" />
            {t("No provider has a key yet. Add one in Settings.")}
          </a>
        )}
      </div>
    </div>
  );
}
