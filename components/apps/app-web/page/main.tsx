// The frame of the page, and its keys.

import { signIn } from "./api.ts";
import { Asks } from "./chat/asks.tsx";
import { Chat, Welcome } from "./chat/chat.tsx";
import { WorkPanel, WorkToggle } from "./chat/work.tsx";
import { DialogLayer } from "./dialog.tsx";
import { type Child, classes, h, mount, redraw } from "./dom.ts";
import { Header, Segments } from "./header.tsx";
import { Icon, IconButton } from "./icons.tsx";
import { SessionMenu } from "./keeping.tsx";
import { Plugins } from "./plugins/plugins.tsx";
import { Settings } from "./settings.tsx";
import { Sidebar } from "./sidebar.tsx";
import { change, dismiss, follow, go, href, session, state } from "./state.ts";
import { Sentence } from "./text.tsx";
import { Trajectory } from "./trajectory/trajectory.tsx";
import { t } from "./words.ts";

function sessionPage(view: "chat" | "trajectory", id: string): Child {
  const { transcript, problem } = state;
  if (!transcript)
    return [
      <Header title="" />,
      problem && (
        <p class="problem centred" role="alert">
          {problem}
        </p>
      ),
    ];
  const { parent, isSubagent, status, workspace, preset } = transcript;
  const origin = parent && (
    <a href={href({ view, session: parent })}>
      {isSubagent ? t("A subagent: see its parent") : t("A fork: see the original")}
    </a>
  );
  return [
    <Header title={status.title || t("Untitled")} note={[workspace, " · ", preset, origin && " · ", origin]}>
      <Segments
        label={t("View")}
        of={[
          ["chat", t("Chat")],
          ["trajectory", t("Trajectory")],
        ]}
        chosen={view}
        choose={(chosen) => go({ view: chosen, session: id })}
      />
      {view === "chat" && <WorkToggle />}
      <SessionMenu transcript={transcript} />
    </Header>,
    view === "chat" ? (
      <div class="split">
        <Chat key={id} transcript={transcript} />
        <WorkPanel transcript={transcript} />
      </div>
    ) : (
      <Trajectory key={id} transcript={transcript} />
    ),
  ];
}

function content(): Child {
  const { route } = state;
  if ("session" in route) return sessionPage(route.view, route.session);
  if (route.view === "plugins") return <Plugins />;
  if (route.view === "settings") return <Settings />;
  return [<Header title={t("New session")} />, <Welcome />];
}

/** Questions that the open view does not show. One that belongs to no session is put here. */
function waitingElsewhere(): Child {
  const { view } = state.route;
  const hidden = state.asks.filter((ask) => view !== "chat" || ![ask.agent, ask.session].includes(session() ?? ""));
  const owner = hidden.find((ask) => ask.agent)?.agent;
  return [
    owner && (
      <a class="banner" href={href({ view: "chat", session: owner })}>
        <Icon name="shield" />
        {t("A session is waiting for your answer.")}
      </a>
    ),
    <Asks asks={hidden.filter((ask) => !ask.agent)} />,
  ];
}

function page(): Child {
  if (state.link === "refused") {
    return (
      <main class="locked">
        <img src="/page/icon.svg" alt="" />
        <h1>{t("This page needs its launch token")}</h1>
        <Sentence text={t("Open the address that `tenon web` printed. It has a new token at each start.")} />
      </main>
    );
  }
  return [
    state.setup && <Sidebar />,
    state.isDrawerOpen && <div class="scrim" onclick={change(() => (state.isDrawerOpen = false))} />,
    <main>
      {state.link === "lost" && (
        <p class="banner" role="status">
          {t("The connection is lost. Trying again…")}
        </p>
      )}
      {waitingElsewhere()}
      {state.setup && content()}
    </main>,
    <DialogLayer />,
    <div class="toasts" role="status">
      {state.toasts.map((shown) => (
        <div key={shown.text} class={classes("toast", shown.isError && "bad")}>
          <span>{shown.text}</span>
          <IconButton name="close" label={t("Close")} onclick={() => dismiss(shown)} />
        </div>
      ))}
    </div>,
  ];
}

function focusSoon(id: string): void {
  redraw();
  requestAnimationFrame(() => document.getElementById(id)?.focus());
}

addEventListener("keydown", (event) => {
  const hasCommand = event.ctrlKey || event.metaKey;
  if (hasCommand && event.key === "k") {
    state.isDrawerOpen = matchMedia("(width < 800px)").matches;
    focusSoon("search");
  } else if (hasCommand && event.shiftKey && event.key.toLowerCase() === "o") {
    go({ view: "new" });
  } else if (event.key === "Escape" && state.isDrawerOpen) {
    state.isDrawerOpen = false;
    focusSoon("message");
  } else {
    return;
  }
  event.preventDefault();
});

addEventListener("resize", redraw);
// A hidden page draws nothing, but its tab should still say that it wants an answer.
addEventListener("snapshot", () => {
  const title = [state.transcript?.status.title, "Tenon"].filter(Boolean).join(" · ");
  document.title = state.asks.length > 0 ? `(${state.asks.length}) ${title}` : title;
});

await signIn();
mount(page);
void follow();
