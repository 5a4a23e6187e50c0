use tenon_script_bindgen::{Api, declarations, emit, names};

fn main() -> anyhow::Result<()> {
    let api = Api::read("../../../wit")?;
    emit("names.rs", &names(&api)?)?;
    emit("agent.d.ts", &declarations(&api)?)
}
