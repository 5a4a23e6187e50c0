// One modal dialog at a time. The browser keeps the focus inside it, and closes it on Escape.

import { type Child, h, redraw } from "./dom.ts";
import { explain } from "./state.ts";
import { t } from "./words.ts";

interface Dialog {
  title: string;
  body: () => Child;
  confirm: string;
  isDangerous?: boolean;
  /** A failure is shown, and leaves the dialog open. */
  run: (fields: FormData) => Promise<unknown>;
}

let open: (Dialog & { problem?: string; isBusy?: boolean }) | null = null;

export function showDialog(dialog: Dialog): void {
  open = dialog;
  redraw();
}

export function DialogLayer() {
  const dialog = open;
  if (!dialog) return null;
  const submit = async (form: HTMLFormElement) => {
    dialog.isBusy = true;
    redraw();
    try {
      await dialog.run(new FormData(form));
      form.closest("dialog")?.close();
    } catch (error) {
      dialog.problem = explain(error);
    }
    dialog.isBusy = false;
    redraw();
  };
  const forget = () => {
    if (open === dialog) open = null;
    redraw();
  };
  return (
    <dialog key={dialog.title} aria-label={dialog.title} mounted={(element) => element.showModal()} onclose={forget}>
      <form
        onsubmit={(event) => {
          event.preventDefault();
          void submit(event.currentTarget);
        }}
      >
        <h2>{dialog.title}</h2>
        {dialog.body()}
        {dialog.problem && (
          <p class="problem" role="alert">
            {dialog.problem}
          </p>
        )}
        <footer>
          <button type="button" onclick={(event) => event.currentTarget.closest("dialog")?.close()}>
            {t("Cancel")}
          </button>
          <button class={dialog.isDangerous ? "danger" : "primary"} disabled={dialog.isBusy}>
            {dialog.confirm}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

/** A field that starts with this text, selected, and is the person's from then on. */
export function Field({
  name,
  label,
  initial = "",
  list,
}: {
  name: string;
  label: string;
  initial?: string;
  list?: string;
}) {
  const fill = (input: HTMLInputElement) => {
    input.value = initial;
    input.select();
  };
  return (
    <label class="field">
      {label}
      <input name={name} list={list} required autocomplete="off" spellcheck="false" mounted={fill} />
    </label>
  );
}
