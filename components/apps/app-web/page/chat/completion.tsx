// Completes `/command` and `@file` while they are typed.

import { call } from "../api.ts";
import { h, redraw } from "../dom.ts";
import { session, state } from "../state.ts";
import { known, t } from "../words.ts";

interface Offer {
  text: string;
  arguments?: string;
  summary?: string;
}

let offers: Offer[] = [];
let selected = 0;
/** Where the word that is being completed starts. */
let start = 0;
let search = new AbortController();

export function closeOffers(): void {
  search.abort();
  offers = [];
  redraw();
}

async function find(word: string, signal: AbortSignal): Promise<Offer[]> {
  const where = { session: session(), choices: state.choices };
  const part = word.slice(1);
  if (word.startsWith("@")) {
    const paths = await call("files", { ...where, part }, signal);
    return paths.map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}` }));
  }
  const commands = (await call("commands", where, signal)).filter(({ name }) => name.startsWith(part));
  return commands.map((command) => ({ ...command, text: `/${command.name}` }));
}

export function offerFor(field: HTMLTextAreaElement): void {
  const word = /^\/[\w:-]*$|(?<=^|\s)@\S*$/.exec(field.value.slice(0, field.selectionStart));
  if (!word) return closeOffers();
  search.abort();
  search = new AbortController();
  // Until the answer comes, Enter must not take an offer that no longer fits.
  [offers, selected] = [offers.filter(({ text }) => text.startsWith(word[0])), 0];
  const show = (found: Offer[]) => {
    [offers, selected, start] = [found, 0, word.index];
    redraw();
  };
  // Typing goes on just as well without offers.
  find(word[0], search.signal).then(show, () => {});
}

function accept(field: HTMLTextAreaElement, { text }: Offer): void {
  field.setRangeText(`${text} `, start, field.selectionStart, "end");
  field.dispatchEvent(new Event("input"));
}

/** Says whether the key was for the list. */
export function steerOffers(key: string, field: HTMLTextAreaElement): boolean {
  const offer = offers[selected];
  if (!offer) return false;
  const isTypedOut = offer.text === field.value.slice(start, field.selectionStart);
  if (key === "ArrowDown" || key === "ArrowUp")
    selected = (selected + (key === "ArrowUp" ? offers.length - 1 : 1)) % offers.length;
  else if (key === "Tab" || (key === "Enter" && !isTypedOut)) accept(field, offer);
  else if (key === "Escape") closeOffers();
  else return false;
  redraw();
  return true;
}

export function offerAttributes(): object {
  return offers.length > 0 ? { "aria-controls": "offers", "aria-activedescendant": `offer-${selected}` } : {};
}

export function Offers() {
  if (offers.length === 0) return null;
  return (
    <ul id="offers" class="offers" role="listbox" aria-label={t("Suggestions")}>
      {offers.map((offer, index) => (
        <li
          id={`offer-${index}`}
          role="option"
          aria-selected={index === selected}
          drawn={(element) => index === selected && element.scrollIntoView({ block: "nearest" })}
          onmousedown={(event) => {
            event.preventDefault();
            accept(document.getElementById("message") as HTMLTextAreaElement, offer);
          }}
        >
          <code>
            {offer.text} <span class="hint">{offer.arguments}</span>
          </code>
          <span class="name hint">{known(offer.summary ?? "")}</span>
        </li>
      ))}
    </ul>
  );
}
