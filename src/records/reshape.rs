//! Turns a record's template into its document's shape.

use super::record::{Cell, CellKind};
use crate::document::Value;
use crate::document::shape::Node;

/// Copies the template, with other nodes in place of the slots whose values do not print as they
/// were given. It copies nothing until the first such slot.
pub(super) struct Reshaper {
    template: Vec<u8>,
    shape: Vec<u8>,
    copied: usize,
    /// The offset of the id's slot, while that is the only one to be replaced.
    lone_id: Option<u32>,
    is_needed: bool,
}

impl Reshaper {
    /// An empty `template` gives no shape. `is_needed` says that the fields cannot give the record.
    pub fn new(template: Vec<u8>, is_needed: bool) -> Self {
        Self {
            template,
            shape: Vec::new(),
            copied: 0,
            lone_id: None,
            is_needed,
        }
    }

    /// Whether there is a shape to keep at all.
    pub fn is_active(&self) -> bool {
        !self.template.is_empty()
    }

    /// Notes that the cell became the id alone.
    pub fn id(&mut self, cell: &Cell) {
        match cell.kind {
            CellKind::String if self.copied == 0 => self.lone_id = Some(cell.slot),
            CellKind::String => self.replace(cell.slot, &Node::Id),
            _ => self.replace(cell.slot, &Node::UnquotedId),
        }
    }

    /// Notes that the field's name is not the key that the record has for it.
    pub fn renamed(&mut self) {
        self.is_needed = true;
    }

    /// Slots come in order.
    pub fn replace(&mut self, slot: u32, node: &Node) {
        if !self.is_active() {
            return;
        }
        if let Some(id) = self.lone_id.take() {
            self.replace(id, &Node::Id);
        }
        let before = &self.template[self.copied..slot as usize];
        self.shape.extend_from_slice(before);
        node.encode(&mut self.shape);
        self.copied = slot as usize + 1;
        self.is_needed = true;
    }

    pub fn finish(mut self) -> Vec<u8> {
        if !self.is_needed {
            return Vec::new();
        }
        if let Some(id) = self.lone_id.take() {
            self.replace(id, &Node::Id);
        }
        self.shape.extend_from_slice(&self.template[self.copied..]);
        self.shape
    }
}

/// The node for a cell that was read as a number or a date, or as no value, unless a plain slot
/// gives it back.
pub(super) fn respelling(cell: &Cell, value: Option<&Value>) -> Option<Node> {
    let prints_as_given = match (value, cell.kind) {
        (Some(Value::Number(number)), CellKind::Literal) => {
            let is_plain_integer = number.as_i64().is_some_and(|integer| integer != 0);
            is_plain_integer || number.to_string() == cell.value
        }
        (Some(Value::Date(date)), CellKind::String) => date.to_string() == cell.value,
        _ => false,
    };
    if prints_as_given {
        return None;
    }
    let json = match cell.kind {
        CellKind::String => serde_json::Value::from(&*cell.value).to_string(),
        _ => cell.value.to_string(),
    };
    Some(match value {
        Some(_) => Node::Respelt(json),
        None => Node::Verbatim(json),
    })
}
