//! The replies of the three protocols. Each line of an input is the data of one event.

use serde_json::Value;
use tenon_llm_kit::{Draft, Endpoint, failure};
use tenon_sdk::types::{Block, Dispatch, Stop, SurfaceRange};

use crate::Target;
use crate::input::{text, texts};
use crate::sources::{chat, messages, responses};

pub const MESSAGES: Target = Target {
    name: "messages",
    words: r#"{"type":"message_start","message":{"usage":{"input_tokens":18446744073709551615}}}
¦{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"t"}}
¦{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"i","name":"n","input":{}}}
¦{"type":"content_block_start","index":0,"content_block":{"type":"thinking"}}
¦{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"d"}}
¦{"type":"content_block_start","index":0,"content_block":[]}
¦{"type":"content_block_delta","index":0,"delta":{"text":"<｜DSML｜invoke>"}}
¦{"type":"content_block_delta","index":1,"delta":{"partial_json":"{\"a\":"}}
¦{"type":"content_block_delta","index":0,"delta":{"signature":"ssssssssssssssssssssssss"}}
¦{"type":"message_delta","delta":{"stop_reason":"max_tokens"},"usage":{"output_tokens":1}}
¦{"type":"message_stop"}
¦{"type":"content_block_start","content_block":{"type":"tool_use"¦{"type":"message_delta","usage":¦}}
¦}
¦,"input":¦,"name":¦null¦[1]¦"s"¦-1"#,
    check: |input| check(&messages::endpoint(Some(messages::Dialect::DeepSeek)), input),
};

pub const CHAT: Target = Target {
    name: "chat",
    words: r#"{"choices":[{"delta":{"content":"t"}}]}
¦{"choices":[{"delta":{"reasoning":"r","refusal":""}}]}
¦{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.text","text":"x","signature":""}]}}]}
¦{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"i","function":{"name":"n","arguments":"{"}}]}}]}
¦{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":"}"}}]}}]}
¦{"choices":[{"delta":{"tool_calls":[{"function":{"name":"n","arguments":{}}}]}}]}
¦{"choices":[{"delta":{"tool_calls":[{"function":{"name":"n","arguments":"{\"a\":["}}]}}]}
¦{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"j","extra_content":{}}]}}]}
¦{"choices":[{"delta":{"extra_content":1},"finish_reason":"length"}]}
¦{"choices":[{"finish_reason":"stop"}]}
¦{"usage":{"prompt_tokens":1,"prompt_tokens_details":{"cached_tokens":18446744073709551615,"cache_write_tokens":1}}}
¦[DONE]
¦{"choices":[{"delta":{"reasoning_details":[¦{"choices":[{"delta":{"tool_calls":[¦]}}]}
¦{"type":"reasoning.text"¦{"function":{"arguments":¦,"text":¦,"index":¦}¦,¦null¦[1]¦"s"¦-1"#,
    check: |input| check(&chat::endpoint(None), input),
};

pub const RESPONSES: Target = Target {
    name: "responses",
    words: r#"{"type":"response.output_item.added","output_index":0,"item":{"type":"message"}}
¦{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"n"}}
¦{"type":"response.output_item.added","output_index":1,"item":{"type":"reasoning"}}
¦{"type":"response.output_text.delta","output_index":0,"delta":"t"}
¦{"type":"response.function_call_arguments.delta","item_id":"c","delta":"{"}
¦{"type":"response.reasoning_summary_part.added","output_index":1}
¦{"type":"response.output_item.done","output_index":0,"item":{"type":"message","id":"m","content":[{"text":"u"}]}}
¦{"type":"response.output_item.done","output_index":0,"item":{"type":"reasoning","encrypted_content":"e"}}
¦{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","arguments":"{}"}}
¦{"type":"response.completed","response":{"output":[{"type":"message","content":[{"refusal":"no"}]},1]}}
¦{"type":"response.completed","response":{"usage":{"input_tokens":1,"input_tokens_details":{"cached_tokens":18446744073709551615,"cache_write_tokens":1}}}}
¦{"type":"response.incomplete","response":{"incomplete_details":{"reason":"max_output_tokens"}}}
¦{"type":"response.failed","response":¦{"type":"response.output_item.done","output_index":1,"item":¦}
¦{"type":"reasoning"¦,"summary":¦,"content":¦}¦null¦[1]¦"s"¦-1"#,
    check: |input| check(&responses::endpoint(None), input),
};

fn check(endpoint: &Endpoint, input: &[u8]) {
    let protocol = (endpoint.protocol_for)(&Dispatch {
        provider: "p".into(),
        model: "m".into(),
        max_tokens: None,
        reasoning_effort: None,
        tools: Vec::new(),
        surface: SurfaceRange { revision: 0, length: 0 },
        extra: Vec::new(),
        session: "s".into(),
        context_window: None,
        takes_images: false,
    });
    let (mut decoder, mut draft) = (protocol.decoder(), Draft::default());
    // A real stream ends at its first bad event. Going on makes more of each input.
    let stop = text(input).lines().find_map(|data| decoder.event(data, &mut draft).ok()?);
    let Some(stop) = stop.or_else(|| decoder.end(&mut draft).ok()?) else { return };
    let Ok(reply) = draft.finish(stop) else { return };

    let has_calls = reply.content.iter().any(|block| matches!(block, Block::ToolCall(_)));
    assert_eq!(has_calls, reply.stop == Stop::ToolUse);
    assert!(reply.content.iter().all(|block| block.as_text() != Some("")));
    assert!(reply.usage.is_none_or(|it| it.input_tokens.max(it.cache_read_tokens) <= u32::MAX.into()));
    if let Some(state) = reply.replay_state {
        let state: Value = serde_json::from_str(&state).expect("the next request reads it back");
        assert_eq!(state["blocks"].as_array().map(Vec::len), Some(reply.content.len()));
    }
}

pub const FAILURE: Target = Target {
    name: "failure",
    words: r#"{"error":¦{"message":¦{"code":¦,"type":¦"metadata":{"raw":¦"¦}¦[¦]¦429¦1e400¦-1¦NaN¦inf¦0.5¦99999999999999999999¦context length¦Please try again in ¦s¦Sun, 06 Nov 2094 08:49:37 GMT¦<html>"#,
    check: |input| {
        let [wait, body] = texts(input);
        let headers = ["retry-after", "retry-after-ms"].map(|name| (name.to_owned(), wait.clone()));
        let failures = [400, 429, 503].map(|status| failure::of_response(status, &headers[..1], &body));
        let others = [failure::of_response(429, &headers[1..], &wait), failure::of_event(&wait)];
        for failure in failures.into_iter().chain(others) {
            assert!(!failure.code.is_empty() && failure.message.len() < 8 << 10, "{failure:?}");
        }
    },
};
