//! A session's mode: one of the permissions, or plan mode on top of the one that it has.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use serde_json::{Value, json};
use tenon_app::view::Level;
use tenon_sdk::{Result, consent, spawn_local};
use tenon_serve::invalid;

use crate::session::Session;

const PLAN: &str = "plan";

#[derive(Default)]
pub struct Modes {
    /// A permission that was chosen during a prompt, and so has to wait for its end.
    due: RefCell<Option<String>>,
    /// Set during a change, whose steps the editor need not see.
    is_changing: Cell<bool>,
}

fn describe(id: &str) -> Value {
    let (name, description) = match id {
        PLAN => ("Plan", "Look and propose; nothing is written until you approve a plan"),
        "read-only" => ("Read only", "Ask before any change"),
        "workspace-write" => ("Workspace", "Change this folder and run sandboxed commands; ask for more"),
        "danger-full-access" => ("Full access", "No sandbox and no questions"),
        other => (other, ""),
    };
    json!({ "id": id, "name": name, "description": description })
}

impl Session {
    pub fn mode(&self) -> String {
        match self.screen.borrow().status().plan_mode {
            true => PLAN.into(),
            false => self.modes.due.borrow().clone().unwrap_or_else(|| self.running().permission.clone()),
        }
    }

    pub async fn available_modes(&self) -> Vec<Value> {
        let commands = self.running().agent.commands().await.unwrap_or_default();
        let plan = commands.into_iter().map(|(name, _)| name).find(|name| name == PLAN);
        plan.into_iter().chain(consent::levels()).map(|id| describe(&id)).collect()
    }

    pub async fn set_mode(self: &Rc<Self>, id: &str) -> Result<()> {
        let modes = self.available_modes().await;
        if !modes.iter().any(|mode| mode["id"] == id) {
            let ids: Vec<_> = modes.iter().filter_map(|mode| mode["id"].as_str()).collect();
            return Err(invalid(format!("there is no mode {id:?}; use one of: {}", ids.join(", "))));
        }
        self.modes.is_changing.set(true);
        let changed = self.change_mode(id).await;
        self.modes.is_changing.set(false);
        self.tell_mode();
        changed
    }

    async fn change_mode(&self, id: &str) -> Result<()> {
        // The permission comes first, so that leaving plan mode never uncovers a wider one.
        if id != PLAN {
            self.set_permission(id).await?;
        }
        if self.screen.borrow().status().plan_mode != (id == PLAN) {
            let line = if id == PLAN { "/plan on" } else { "/plan off" };
            self.running().agent.run_command(line.into()).await?;
        }
        Ok(())
    }

    /// An agent keeps the permission that it started with. A wider one can wait for the end of the
    /// prompt, but a narrower one must hold at once, and so cancels it.
    async fn set_permission(&self, wanted: &str) -> Result<()> {
        let held = self.running().permission.clone();
        let rank = |name: &str| consent::levels().iter().position(|level| level == name);
        self.choose_permission(wanted.into());
        if !self.is_prompting.get() {
            return self.take_due_permission().await;
        }
        if rank(wanted) < rank(&held) {
            self.prompt.take();
            return self.running().agent.cancel("the permission was narrowed".into()).await;
        }
        if wanted != held {
            self.screen
                .borrow_mut()
                .notice(Level::Info, &format!("The permission is {wanted} from your next message on."));
        }
        Ok(())
    }

    pub fn choose_permission(&self, wanted: String) {
        self.modes.due.replace(Some(wanted));
    }

    pub async fn take_due_permission(&self) -> Result<()> {
        while let Some(permission) = self.modes.due.take() {
            if permission != self.running().permission {
                self.restart(&permission).await?;
            }
        }
        Ok(())
    }

    pub fn tell_mode(self: &Rc<Self>) {
        if self.modes.is_changing.get() {
            return;
        }
        let (mode, session) = (self.mode(), self.clone());
        self.screen.borrow_mut().send("current_mode_update", json!({ "currentModeId": mode }));
        spawn_local(async move { session.tell_options().await });
    }
}
