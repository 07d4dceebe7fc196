//! The place that the walk through two schemas has come to, and the rows that it makes there.

use std::rc::Rc;

use serde_json::{Value, json};

use super::Finding;
use super::direction::Direction;
use super::message::{Demand, Message, Step};
use crate::codegen::Origin;

/// A part of the old spec, and what has become of it in the new one.
pub(super) type Pair = (Origin, Option<Origin>);

/// Where a schema is used.
#[derive(Clone, Default)]
pub(super) struct Subject<'a> {
    pub(super) label: String,
    /// `None` for a type that nothing on the wire has.
    pub(super) message: Option<Rc<Message<'a>>>,
    pub(super) steps: Vec<Step<'a>>,
    /// The parts of the spec whose Rust has its type in their signature.
    pub(super) origins: Vec<Pair>,
    /// The sender's name for the type that it is a part of.
    pub(super) owner: Option<&'a str>,
    /// Whether the sender may leave it out.
    pub(super) is_optional: bool,
    /// Whether deployed programs read a null here, whatever their spec says.
    pub(super) reads_null: bool,
}

impl<'a> Subject<'a> {
    pub(super) fn of(label: &str, message: Message<'a>, origins: &[Pair]) -> Self {
        Self { message: Some(Rc::new(message)), ..Self::default() }
            .called(label.to_owned(), origins)
    }

    pub(super) fn direction(&self) -> Direction {
        self.message.as_ref().map_or(Direction::Received, |message| message.direction)
    }

    /// The same place under another name, for other Rust.
    pub(super) fn called(&self, label: String, origins: &[Pair]) -> Self {
        let origins = origins.to_vec();
        Self { label, origins, is_optional: false, reads_null: false, ..self.clone() }
    }

    /// The same place under the same name, for other Rust.
    pub(super) fn about(&self, origins: &[Pair]) -> Self {
        self.called(self.label.clone(), origins)
    }

    pub(super) fn inside(&self, part: &str, step: Step<'a>) -> Self {
        let label = format!("{}, in its {part},", self.label.trim_end_matches(','));
        let mut inside = self.called(label, &self.origins);
        inside.steps.push(step);
        inside
    }

    /// The same place, for a change that is about one key and alters no Rust type.
    pub(super) fn key(&self, key: &str) -> Self {
        self.called(format!("{}: `{key}`", self.label.trim_end_matches(',')), &[])
    }

    /// What the receiver takes for one of its schemas, as JSON Schema.
    pub(super) fn taken(&self, schema: &Value) -> Value {
        let taken = |it: &Rc<Message>| it.of_receiver().normal(schema, it.direction.stance());
        self.message.as_ref().map_or(json!({}), taken)
    }

    /// For a value that the receiver no longer takes. A program is free not to send it.
    pub(super) fn if_sent(&self, finding: Finding) -> Finding {
        if self.direction() == Direction::Sent { finding.if_used() } else { finding }
    }

    /// Deployed programs fail if the sender may miss one of the demands.
    pub(super) fn judge(&self, demands: &[Demand]) -> Finding {
        let Some(message) = &self.message else { return Finding::Safe };
        let mut findings = demands.iter().map(|demand| message.judge(&self.steps, demand));
        findings.find(|it| !matches!(it, Finding::Safe)).unwrap_or(Finding::Safe)
    }
}
