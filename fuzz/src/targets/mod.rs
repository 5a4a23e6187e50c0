mod files;
mod logs;
mod models;
mod settings;
mod terminal;
mod web;
mod wire;

use crate::Target;

pub static TARGETS: &[Target] = &[
    wire::SSE,
    wire::FRAMING,
    wire::OUTPUT,
    models::MESSAGES,
    models::CHAT,
    models::RESPONSES,
    models::FAILURE,
    logs::FRAMES,
    logs::RECORDS,
    logs::DSH,
    logs::UNPACK,
    terminal::KEYS,
    terminal::MARKDOWN,
    terminal::STREAM,
    terminal::ESCAPE,
    terminal::SCREEN,
    web::HTML,
    web::CHARSET,
    web::MARKDOWN,
    files::EDIT,
    files::ENCODING,
    files::WINDOW,
    files::IMAGE,
    files::FRONT_MATTER,
    files::MENTIONS,
    settings::PATCH,
    settings::VARIABLES,
    settings::COMMAND,
    settings::SCHEDULE,
    settings::GIT_CONFIG,
    settings::SECTIONS,
];
