// Generated from openapi/poli-page.yaml by `cargo xtask codegen`. Do not edit.

//! A marker for each operation.
/// Marks the calls of [`Client::create_thumbnails`](crate::Client::create_thumbnails).
#[derive(Debug)]
pub enum CreateThumbnails {}

/// Marks the calls of [`Client::delete_document`](crate::Client::delete_document).
#[derive(Debug)]
pub enum DeleteDocument {}

/// Marks the calls of [`Client::get_document`](crate::Client::get_document).
#[derive(Debug)]
pub enum GetDocument {}

/// Marks the calls of [`Client::get_document_proof`](crate::Client::get_document_proof).
#[derive(Debug)]
pub enum GetDocumentProof {}

/// Marks the calls of [`Client::get_me`](crate::Client::get_me).
#[derive(Debug)]
pub enum GetMe {}

/// Marks the calls of [`Client::preview_document`](crate::Client::preview_document).
#[derive(Debug)]
pub enum PreviewDocument {}

/// Marks the calls of [`Client::publish_project`](crate::Client::publish_project).
#[derive(Debug)]
pub enum PublishProject {}

/// Marks the calls of [`Client::render`](crate::Client::render).
#[derive(Debug)]
pub enum Render {}

/// Marks the calls of [`Client::verify_integrity`](crate::Client::verify_integrity).
#[derive(Debug)]
pub enum VerifyIntegrity {}
