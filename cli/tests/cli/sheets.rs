//! Writes workbooks for the tests, and has LibreOffice convert them.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use rust_xlsxwriter::{Format, Workbook};
use zip::write::{SimpleFileOptions, ZipWriter};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Cell {
    Text(String),
    /// A number and the code of its format.
    Number(f64, &'static str),
    /// Text and the code of its format.
    Formatted(&'static str, &'static str),
    /// A cell that is merged with the one above, and still contains hidden text.
    Covered,
}

pub(crate) struct Sheet {
    pub(crate) name: &'static str,
    /// Each row's cells, and whether the row is hidden.
    pub(crate) rows: Vec<(Vec<Cell>, bool)>,
}

const UNSEEN: &str = "unseen";

impl Sheet {
    /// Returns the first row, the last row and the column of each merged cell.
    fn merged(&self) -> Vec<[u32; 3]> {
        let is_covered = |row: usize, column: usize| {
            self.rows.get(row).is_some_and(|(cells, _)| cells.get(column) == Some(&Cell::Covered))
        };
        let places = (0..self.rows.len())
            .flat_map(|row| (0..self.rows[row].0.len()).map(move |it| (row, it)));
        let starts = places
            .filter(|(row, column)| !is_covered(*row, *column) && is_covered(row + 1, *column));
        let area = |(row, column): (usize, usize)| {
            let covered = (row + 1..).take_while(|below| is_covered(*below, column)).count();
            [row, row + covered, column].map(|it| it as u32)
        };
        starts.map(area).collect()
    }
}

/// A code such as `built-in 14` stands for the format with that id.
fn built_in(code: &str) -> Option<u8> {
    code.strip_prefix("built-in ")?.parse().ok()
}

fn format(code: &str) -> Format {
    built_in(code)
        .map_or(Format::new().set_num_format(code), |id| Format::new().set_num_format_index(id))
}

pub(crate) fn save_xlsx(path: &Path, sheets: &[Sheet]) {
    let mut workbook = Workbook::new();
    for source @ Sheet { name, rows } in sheets {
        let sheet = workbook.add_worksheet().set_name(*name).unwrap();
        // A narrow column shows `###`.
        sheet.set_column_range_width(0, 20, 90).unwrap();
        for [first, last, column] in source.merged() {
            sheet
                .merge_range(first, column as u16, last, column as u16, "", &Format::new())
                .unwrap();
        }
        for (row, (cells, is_hidden)) in (0..).zip(rows) {
            for (column, cell) in (0..).zip(cells) {
                let written = match cell {
                    Cell::Text(text) => sheet.write(row, column, text),
                    Cell::Covered => sheet.write(row, column, UNSEEN),
                    Cell::Number(value, code) => {
                        sheet.write_with_format(row, column, *value, &format(code))
                    }
                    Cell::Formatted(text, code) => {
                        sheet.write_with_format(row, column, *text, &format(code))
                    }
                };
                written.unwrap();
            }
            if *is_hidden {
                sheet.set_row_hidden(row).unwrap();
            }
        }
    }
    workbook.save(path).unwrap();
}

/// `rust_xlsxwriter` and LibreOffice write no .xlsb. These are the fewest records of [MS-XLSB] that LibreOffice opens too.
pub(crate) fn save_xlsb(path: &Path, sheets: &[Sheet]) {
    let (mut codes, mut parts) = (vec!["General"], Vec::new());
    let mut workbook = [record(0x83, &[]), record(0x8f, &[])].concat();
    let mut targets = vec![("styles", "styles.bin".to_owned())];
    for (id, sheet) in (1..).zip(sheets) {
        let name = format!("worksheets/sheet{id}.bin");
        parts.push((format!("xl/{name}"), xlsb_sheet(sheet, &mut codes)));
        targets.push(("worksheet", name));
        workbook
            .extend(record(0x9c, &[numbers(&[0, id]), text(&format!("r{id}")), text(sheet.name)]));
    }
    workbook.extend([record(0x90, &[]), record(0x9d, &[vec![0; 26]]), record(0x84, &[])].concat());

    let (count, ids) = (numbers(&[codes.len() as u32]), (164_u16..).zip(&codes));
    let mut styles = [record(0x116, &[]), record(0x267, std::slice::from_ref(&count))].concat();
    styles.extend(
        ids.clone().flat_map(|(id, code)| record(0x2c, &[id.to_le_bytes().into(), text(code)])),
    );
    styles.extend([record(0x268, &[]), record(0x269, &[count])].concat());
    let ids = ids.map(|(id, code)| built_in(code).map_or(u32::from(id), u32::from));
    styles.extend(ids.flat_map(|id| record(0x2f, &[numbers(&[id << 16, 0, 0, 1 << 16])])));
    styles.extend([record(0x26a, &[]), record(0x117, &[])].concat());

    let types = r#"<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
        <Default Extension="bin" ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>"#;
    let fixed = [
        ("[Content_Types].xml", types.into()),
        ("_rels/.rels", relationships(&[("officeDocument", "xl/workbook.bin".to_owned())])),
        ("xl/_rels/workbook.bin.rels", relationships(&targets)),
        ("xl/workbook.bin", workbook),
        ("xl/styles.bin", styles),
    ];
    pack(path, fixed.into_iter().chain(parts.iter().map(|(name, part)| (&**name, part.clone()))));
}

/// Encodes a sheet, and adds its formats to `codes`, whose indexes are the styles.
fn xlsb_sheet(sheet: &Sheet, codes: &mut Vec<&'static str>) -> Vec<u8> {
    let mut style = |code: &'static str| {
        codes.extend((!codes.contains(&code)).then_some(code));
        codes.iter().position(|it| *it == code).unwrap() as u32
    };
    let area = numbers(&[0, sheet.rows.len() as u32, 0, 20]);
    let mut part = [record(0x81, &[]), record(0x94, &[area]), record(0x91, &[])].concat();
    for (row, (cells, is_hidden)) in (0..).zip(&sheet.rows) {
        part.extend(record(
            0x00,
            &[numbers(&[row, 0, 300 | u32::from(*is_hidden) << 28, 0]), vec![0]],
        ));
        for (column, cell) in (0..).zip(cells) {
            part.extend(match cell {
                Cell::Text(value) => record(0x06, &[numbers(&[column, 0]), text(value)]),
                Cell::Covered => record(0x06, &[numbers(&[column, 0]), text(UNSEEN)]),
                Cell::Number(value, code) => {
                    record(0x05, &[numbers(&[column, style(code)]), value.to_le_bytes().into()])
                }
                Cell::Formatted(value, code) => {
                    record(0x06, &[numbers(&[column, style(code)]), text(value)])
                }
            });
        }
    }
    let merged = sheet.merged();
    part.extend([record(0x92, &[]), record(0xb1, &[numbers(&[merged.len() as u32])])].concat());
    for [first, last, column] in merged {
        part.extend(record(0xb0, &[numbers(&[first, last, column, column])]));
    }
    [part, record(0xb2, &[]), record(0x82, &[])].concat()
}

fn record(kind: usize, fields: &[Vec<u8>]) -> Vec<u8> {
    let short =
        |it: usize| if it < 0x80 { vec![it as u8] } else { vec![it as u8 | 0x80, (it >> 7) as u8] };
    let data = fields.concat();
    [short(kind), short(data.len()), data].concat()
}

fn numbers(all: &[u32]) -> Vec<u8> {
    all.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn text(value: &str) -> Vec<u8> {
    let units: Vec<_> = value.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [numbers(&[units.len() as u32 / 2]), units].concat()
}

fn relationships(targets: &[(&str, String)]) -> Vec<u8> {
    const SCHEMAS: &str = "http://schemas.openxmlformats.org";
    let each = targets.iter().enumerate().map(|(id, (kind, target))| {
        format!(r#"<Relationship Id="r{id}" Type="{SCHEMAS}/officeDocument/2006/relationships/{kind}" Target="{target}"/>"#)
    });
    let all = String::from_iter(each);
    format!(r#"<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{all}</Relationships>"#)
        .into()
}

pub(crate) fn pack<'a>(path: &Path, parts: impl IntoIterator<Item = (&'a str, Vec<u8>)>) {
    let mut archive = ZipWriter::new(File::create(path).unwrap());
    for (name, part) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(&part).unwrap();
    }
    archive.finish().unwrap();
}

/// Replaces a text in every part of an .xlsx.
pub(crate) fn edit_parts(path: &Path, from: &str, to: &str) {
    let mut archive = zip::ZipArchive::new(io::Cursor::new(fs::read(path).unwrap())).unwrap();
    let names: Vec<_> = archive.file_names().map(|name| name.unwrap().into_owned()).collect();
    let mut edited =
        |name| io::read_to_string(archive.by_name(name).unwrap()).unwrap().replace(from, to);
    pack(path, names.iter().map(|name| (&**name, edited(name).into_bytes())));
}

/// Has LibreOffice save each file in `folder`. `filter` is an extension, and may go on with options.
pub(crate) fn convert(files: &[PathBuf], filter: &str, folder: &Path) {
    // With a profile of its own, it does not hand the work to another that is running.
    let profile = tempfile::tempdir().unwrap();
    // It ignores what follows its first 250 arguments or so, and exits with 0 whatever it has saved.
    for some in files.chunks(200) {
        let mut command = Command::new("soffice");
        command.arg(format!("-env:UserInstallation=file://{}", profile.path().display()));
        command.args(["--headless", "--convert-to", filter, "--outdir"]).arg(folder).args(some);
        let output = command.env("LC_ALL", "en_US.UTF-8").output().unwrap();
        let extension = filter.split(':').next().unwrap();
        let saved =
            |file: &PathBuf| folder.join(file.file_name().unwrap()).with_extension(extension);
        assert!(some.iter().all(|file| saved(file).exists()), "{output:?}");
    }
}
