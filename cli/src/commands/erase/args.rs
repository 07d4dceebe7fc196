//! The arguments of `polipage erase`.

use polipage_rows::Pair;

use crate::output::Confirm;
use crate::values::{LedgerArgs, MoreKeys};

#[derive(clap::Args)]
#[command(
    override_usage = "polipage erase [OPTIONS] <DIR>... <KEY>...\n       polipage erase [OPTIONS] <DIR>... --where <COLUMN=VALUE>",
    after_help = "Examples:
  polipage erase december 1001 1007
  polipage erase december january february --where Email=ada@example.com"
)]
pub(crate) struct Args {
    /// A batch's folder
    #[arg(value_name = "DIR")]
    pub(super) folder: String,
    /// More folders, and then the keys, as in your file. A two-column key is FIRST+SECOND
    #[arg(value_name = "DIR|KEY", allow_hyphen_values = true, required_unless_present = "where")]
    pub(super) second: Option<String>,
    #[command(flatten)]
    pub(super) more: MoreKeys,
    /// Erase the keys that carry this value, as a batch's --carry kept it. Letter case is ignored
    #[arg(long, value_name = "COLUMN=VALUE", value_parser = Pair::non_empty)]
    pub(super) r#where: Option<Pair>,
    #[command(flatten)]
    pub(super) ledger_args: LedgerArgs,
    #[command(flatten)]
    pub(super) confirm: Confirm,
}
