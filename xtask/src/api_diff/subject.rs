//! The current position in the walk through two schemas, and the context for its rows.

use std::rc::Rc;

use serde_json::{Value, json};

use super::Finding;
use super::direction::Direction;
use super::message::{Constraint, Message, Step};
use crate::codegen::Origin;

/// A part of the old spec, and its counterpart in the new one.
pub(super) type Pair = (Origin, Option<Origin>);

/// A place where a schema is used.
#[derive(Clone, Default)]
pub(super) struct Subject<'a> {
    pub(super) label: String,
    /// The message that contains the schema, or `None` for a type that is never on the wire.
    pub(super) message: Option<Rc<Message<'a>>>,
    pub(super) steps: Vec<Step<'a>>,
    /// The parts of the spec whose Rust signature contains the schema's type.
    pub(super) origins: Vec<Pair>,
    /// The sender's name for the type that contains the schema.
    pub(super) owner: Option<&'a str>,
    /// Whether the sender may omit the value.
    pub(super) is_optional: bool,
    /// Whether deployed programs accept a null here, regardless of their spec.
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

    /// Returns the same place with another label and other origins.
    pub(super) fn called(&self, label: String, origins: &[Pair]) -> Self {
        let origins = origins.to_vec();
        Self { label, origins, is_optional: false, reads_null: false, ..self.clone() }
    }

    /// Returns the same place and label with other origins.
    pub(super) fn about(&self, origins: &[Pair]) -> Self {
        self.called(self.label.clone(), origins)
    }

    pub(super) fn inside(&self, part: &str, step: Step<'a>) -> Self {
        let label = format!("{}, in its {part},", self.label.trim_end_matches(','));
        let mut inside = self.called(label, &self.origins);
        inside.steps.push(step);
        inside
    }

    /// Returns the same place, for a change to one keyword that alters no Rust type.
    pub(super) fn key(&self, key: &str) -> Self {
        self.called(format!("{}: `{key}`", self.label.trim_end_matches(',')), &[])
    }

    /// Translates one of the receiver's schemas to a JSON Schema of what the receiver accepts.
    pub(super) fn taken(&self, schema: &Value) -> Value {
        let taken = |it: &Rc<Message>| it.of_receiver().normal(schema, it.direction.mode());
        self.message.as_ref().map_or(json!({}), taken)
    }

    /// Marks a finding in a request as avoidable, since a program need not send the rejected value.
    pub(super) fn if_sent(&self, finding: Finding) -> Finding {
        if self.direction() == Direction::Sent { finding.if_used() } else { finding }
    }

    /// Checks whether the sender may violate one of the constraints, which fails deployed programs.
    pub(super) fn check(&self, constraints: &[Constraint]) -> Finding {
        let Some(message) = &self.message else { return Finding::Safe };
        let mut findings =
            constraints.iter().map(|constraint| message.check(&self.steps, constraint));
        findings.find(|it| !matches!(it, Finding::Safe)).unwrap_or(Finding::Safe)
    }
}
