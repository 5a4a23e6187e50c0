// The workspace, preset, model, effort and permission of a session.

import { call } from "../api.ts";
import { Field, showDialog } from "../dialog.tsx";
import { h } from "../dom.ts";
import { Icon } from "../icons.tsx";
import type { Choices } from "../protocol.ts";
import { knownWorkspaces } from "../sidebar.tsx";
import { agent, change, state } from "../state.ts";
import { known, t } from "../words.ts";

const OTHER = "…";
const UNCONFINED = "danger-full-access";

/** A live agent has its own. Otherwise they are those that the next message will start one with. */
function current(): Choices {
  const live = agent();
  if (live) {
    return {
      preset: live.preset,
      model: live.model,
      effort: live.effort ?? undefined,
      permission: live.permission ?? undefined,
    };
  }
  const { permission, status } = state.transcript ?? {};
  const logged = status?.model ? { model: status.model, effort: status.effort ?? undefined } : {};
  return { ...state.setup?.defaults, ...logged, ...(permission && { permission }), ...state.choices };
}

async function choose(choices: Choices): Promise<void> {
  const live = agent();
  if (live) await call("choose", { session: live.id, choices });
  else Object.assign(state.choices, choices);
}

function Picker(given: {
  label: string;
  options: string[];
  chosen?: string;
  show?: (option: string) => string;
  pick: (option: string) => unknown;
}) {
  const { label, chosen = "", show = (option) => option } = given;
  return (
    <label class="picker" title={label} data-value={chosen}>
      <span class="name">{show(chosen)}</span>
      <Icon name="chevron" />
      <select aria-label={label} value={chosen} onchange={change((event) => given.pick(event.currentTarget.value))}>
        {[...new Set([...given.options, chosen])].map((option) => (
          <option key={option} value={option}>
            {option === OTHER ? t("Other…") : show(option)}
          </option>
        ))}
      </select>
    </label>
  );
}

function askForModel(): void {
  showDialog({
    title: t("Model"),
    confirm: t("Use"),
    body: () => [
      <Field name="model" label={t("Provider and model, such as deepseek/deepseek-flash")} initial={current().model} />,
      <p class="hint">{state.setup?.providers.map(({ name }) => name).join(", ")}</p>,
    ],
    run: (fields) => choose({ model: String(fields.get("model")).trim() }),
  });
}

function pickPermission(permission: string): unknown {
  if (permission !== UNCONFINED && !agent()) return choose({ permission });
  return showDialog({
    title: t("Change the permission to “{permission}”?", { permission: known(permission) }),
    confirm: t("Change"),
    isDangerous: permission === UNCONFINED,
    body: () => [
      permission === UNCONFINED && (
        <p>{t("Commands will run with no sandbox: they can read and change all your files and use the network.")}</p>
      ),
      agent() && <p>{t("The agent starts again, which ends its jobs and what you allowed for this session.")}</p>,
    ],
    run: () => choose({ permission }),
  });
}

export function Pickers() {
  const { presets = [], permissions = [], efforts = [], providers = [] } = state.setup ?? {};
  const { preset, model, effort, permission } = current();
  const ready = providers.filter(({ notReady, defaultModel }) => !notReady && defaultModel);
  const models = ready.map(({ name, defaultModel }) => `${name}/${defaultModel}`);
  return (
    <div class="pickers">
      {!state.transcript && (
        <Picker label={t("Preset")} options={presets} chosen={preset} pick={(picked) => choose({ preset: picked })} />
      )}
      <Picker label={t("Permission")} options={permissions} chosen={permission} show={known} pick={pickPermission} />
      <Picker
        label={t("Model")}
        options={[...models, OTHER]}
        chosen={model ?? models[0]}
        show={(option) => option || t("Model")}
        pick={(picked) => (picked === OTHER ? askForModel() : choose({ model: picked }))}
      />
      <Picker
        label={t("Effort")}
        options={["", ...efforts]}
        chosen={effort}
        show={(option) => (option ? known(option) : t("Default effort"))}
        pick={(picked) => choose({ effort: picked })}
      />
    </div>
  );
}

export function WorkspacePicker() {
  const workspace = state.choices.workspace ?? state.setup?.workspace;
  const ask = () =>
    showDialog({
      title: t("Workspace"),
      confirm: t("Use"),
      body: () => [
        <Field name="folder" label={t("The full path of a folder")} initial={workspace} list="workspaces" />,
        <datalist id="workspaces">
          {knownWorkspaces().map((folder) => (
            <option value={folder} />
          ))}
        </datalist>,
      ],
      run: async (fields) => {
        state.choices.workspace = await call("workspace", { path: String(fields.get("folder")).trim() });
      },
    });
  return (
    <button class="quiet workspace" title={t("Workspace")} onclick={ask}>
      <Icon name="folder" />
      <span class="name">{workspace}</span>
    </button>
  );
}
