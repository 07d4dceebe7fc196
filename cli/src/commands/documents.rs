//! `polipage documents`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::NonEmptyStringValueParser;
use polipage::Client;
use polipage::types::{ImageFormat, ThumbnailOptions, ThumbnailsRequest};
use serde_json::json;

use crate::output::{self, Confirm, Output, Stdout, say, table};
use crate::record::{names, timestamp};
use crate::values::one_of;
use crate::{connect, preview};

#[derive(clap::Subcommand)]
#[command(after_help = "Example:\n  polipage documents get doc_5k2m")]
pub(crate) enum Command {
    /// Describes a document
    #[command(after_help = "Example:\n  polipage documents get doc_5k2m --json")]
    Get {
        #[command(flatten)]
        document: Id,
        /// Also print the link to the PDF. Whoever has it can read the document for 15 minutes
        #[arg(long)]
        link: bool,
    },
    /// Saves a document's PDF. That is free
    #[command(after_help = "Example:\n  polipage documents download doc_5k2m --out 1001.pdf")]
    Download {
        #[command(flatten)]
        document: Id,
        /// The PDF to write [default: ID.pdf]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Prints a document as HTML
    #[command(after_help = "Example:\n  polipage documents preview doc_5k2m --out 1001.html")]
    Preview {
        #[command(flatten)]
        document: Id,
        /// The file to write. It gets a policy that loads nothing remote [default: standard output]
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Saves an image of each page. Outside the sandbox, that is billed as a render
    #[command(
        after_help = "Example:\n  polipage documents thumbnails doc_5k2m --page 1 --format png"
    )]
    Thumbnails(Thumbnails),
    /// Prints the vendor's signed statement about a document. The signature is not checked
    #[command(after_help = "Example:\n  polipage documents proof doc_5k2m")]
    Proof(Id),
    /// Deletes a document permanently
    #[command(after_help = "Example:\n  polipage documents delete doc_5k2m --yes")]
    Delete {
        #[command(flatten)]
        document: Id,
        #[command(flatten)]
        confirm: Confirm,
    },
}

#[derive(clap::Args)]
pub(crate) struct Id {
    /// The document's id
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    id: String,
}

#[derive(clap::Args)]
pub(crate) struct Thumbnails {
    #[command(flatten)]
    document: Id,
    /// The folder for the images
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    out: PathBuf,
    /// In pixels, from 50 to 2000 [default: 400]
    #[arg(long)]
    width: Option<u32>,
    /// The kind of image [default: jpeg]
    #[arg(long, ignore_case = true, value_parser = one_of::<ImageFormat>(ImageFormat::KNOWN))]
    format: Option<ImageFormat>,
    /// A page, from 1. It may be given more than once [default: all]
    #[arg(long, value_name = "N")]
    page: Vec<u32>,
}

pub(super) async fn run(command: Command, output: Output) -> Result<bool> {
    let client = connect::client()?;
    match command {
        Command::Get { document, link } => get(&client, &document.id, link, output).await?,
        Command::Download { document: Id { id }, out } => {
            let file = out.unwrap_or_else(|| names::file(&id).into());
            let document = client.get_document(&id).await?;
            client.download(&document).save(&file).await?;
            output.data(
                &json!({ "document_id": id, "file": file.to_string_lossy() }),
                file.to_string_lossy(),
            );
        }
        Command::Preview { document, out } => preview(&client, &document.id, out, output).await?,
        Command::Thumbnails(args) => return thumbnails(&client, args, output).await,
        Command::Proof(Id { id }) => {
            let proof = client.get_document_proof(&id).await?.into_inner();
            output.data(&proof, format!("{:#}", json!(proof)));
        }
        Command::Delete { document: Id { id }, confirm } => {
            confirm.ask(&format!("delete the document {id:?} permanently"))?;
            client.delete_document(&id).await?;
            output.data(&json!({ "deleted": id }), "");
            say!("Deleted {id}.");
        }
    }
    Ok(true)
}

async fn get(client: &Client, id: &str, with_link: bool, output: Output) -> Result<()> {
    let document = client.get_document(id).await?.into_inner();
    let link = if with_link { document.presigned_pdf_url.as_str() } else { "" };
    let template = document.project_slug.iter().zip(&document.template_slug);
    let text = table(&[
        ("Document", document.document_id.clone()),
        ("Rendered", timestamp(document.created_at)),
        ("Environment", document.environment.clone()),
        ("Template", template.map(|(project, template)| format!("{project}/{template}")).collect()),
        ("Locale", document.locale.clone().unwrap_or_default()),
        ("Pages", format!("{}, on {}", document.page_count, document.format)),
        ("Bytes", document.size_bytes.to_string()),
        ("SHA-256", document.sha256.clone().unwrap_or_default()),
        ("Link", link.to_owned()),
    ]);
    let mut data = json!(document);
    if !with_link {
        data["presignedPdfUrl"].take();
    }
    output.data(&data, text);
    Ok(())
}

async fn preview(client: &Client, id: &str, out: Option<PathBuf>, output: Output) -> Result<()> {
    let html = client.preview_document(id).await?;
    match out {
        Some(file) => {
            write(&file, preview::as_file(html.as_str()).as_bytes())?;
            let file = file.to_string_lossy();
            output.data(&json!({ "file": file, "page_count": html.page_count() }), &file);
        }
        None if output.json => {
            output.data(&json!({ "html": html.as_str(), "page_count": html.page_count() }), "")
        }
        None if io::stdout().is_terminal() => output.data(&(), html.as_str()),
        None => Stdout::line(html.as_str()),
    }
    Ok(())
}

async fn thumbnails(client: &Client, args: Thumbnails, output: Output) -> Result<bool> {
    // The folder is checked first, so that no thumbnails are paid for and then lost.
    let is_writable = fs::create_dir_all(&args.out).and_then(|()| tempfile::tempfile_in(&args.out));
    is_writable
        .with_context(|| format!("cannot write to {}: name another --out", args.out.display()))?;

    let mut options = ThumbnailOptions::new().with_pages(args.page);
    (options.width, options.format) = (args.width, args.format.clone());
    let request = ThumbnailsRequest::new().with_thumbnails(options);
    let images = client.create_thumbnails(&args.document.id, &request).at_most_once().await?;

    let extension = args.format.unwrap_or(ImageFormat::Jpeg);
    let mut files = Vec::new();
    for image in &images.thumbnails {
        let name = names::file(&format!("{}-{}", args.document.id, image.page));
        let file = args.out.join(name).with_extension(extension.as_str());
        // The images are paid for, so one failed write must not lose the others.
        match write(&file, &image.data) {
            Ok(()) => files.push(file.to_string_lossy().into_owned()),
            Err(error) => output::error(error.as_ref()),
        }
    }
    output.data(&json!({ "files": files }), files.join("\n"));
    Ok(files.len() == images.thumbnails.len())
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(file, bytes).with_context(|| format!("cannot write {}", file.display()))
}
