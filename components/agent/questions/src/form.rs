//! What makes a question fit to ask, and an answer fit its question.

use std::collections::BTreeSet;

use tenon_sdk::types::{Answer, Question};
use tenon_sdk::{Error, Result};

const MAX_QUESTIONS: usize = 8;
const MAX_OPTIONS: usize = 16;
const MAX_BYTES: usize = 128 << 10;

pub fn check(questions: &[Question]) -> Result<()> {
    let invalid = |message: String| Err(Error::failed("INVALID_QUESTION", message));
    if !(1..=MAX_QUESTIONS).contains(&questions.len()) {
        return invalid(format!("ask 1 to {MAX_QUESTIONS} questions at a time, not {}", questions.len()));
    }
    if questions.iter().flat_map(texts).map(String::len).sum::<usize>() > MAX_BYTES {
        return invalid(format!("the user can be shown {MAX_BYTES} bytes at a time; make it shorter"));
    }
    if !are_distinct(questions.iter().map(|question| &question.id)) {
        return invalid("give each question an id of its own".into());
    }
    for Question { id, text, options, .. } in questions {
        if text.trim().is_empty() {
            return invalid(format!("question {id:?} has no text"));
        }
        if options.len() > MAX_OPTIONS {
            return invalid(format!("question {id:?} may have {MAX_OPTIONS} options, not {}", options.len()));
        }
        if !are_distinct(options.iter().map(|option| &option.label)) {
            return invalid(format!("give each option of question {id:?} a label of its own"));
        }
    }
    Ok(())
}

fn texts(question: &Question) -> impl Iterator<Item = &String> {
    let options = question.options.iter().flat_map(|it| [&it.label].into_iter().chain(&it.description));
    [&question.id, &question.text].into_iter().chain(&question.header).chain(&question.detail).chain(options)
}

fn are_distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> bool {
    let mut seen = BTreeSet::new();
    names.into_iter().all(|name| !name.trim().is_empty() && seen.insert(name))
}

/// One answer for each question, in their order.
pub fn fit(questions: &[Question], mut given: Vec<Answer>) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    for question in questions {
        answers.push(match given.iter().position(|answer| answer.id == question.id) {
            Some(index) => fit_one(question, given.remove(index))?,
            None => Answer { id: question.id.clone(), selected: Vec::new(), custom: None },
        });
    }
    match given.first() {
        Some(Answer { id, .. }) => Err(unfit(id, "it is a second answer, or there is no such question")),
        None => Ok(answers),
    }
}

fn fit_one(question: &Question, mut answer: Answer) -> Result<Answer> {
    let is_option = |label: &String| question.options.iter().any(|option| option.label == *label);
    if !answer.selected.iter().all(is_option) || !are_distinct(&answer.selected) {
        return Err(unfit(&answer.id, "select only labels of its options, each once"));
    }
    if answer.selected.len() > 1 && !question.multi_select {
        return Err(unfit(&answer.id, "select one option at most"));
    }
    if answer.custom.as_ref().is_some_and(|words| words.len() > MAX_BYTES) {
        return Err(unfit(&answer.id, &format!("it may have {MAX_BYTES} bytes")));
    }
    answer.custom.take_if(|words| words.trim().is_empty());
    Ok(answer)
}

fn unfit(id: &str, why: &str) -> Error {
    Error::failed("INVALID_ANSWER", format!("the answer to {id:?} does not fit: {why}"))
}
