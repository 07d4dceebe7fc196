//! The currency beside an amount.

/// ISO 4217, with the codes that the euro has lately replaced. Any three capitals would take `12 PCS` too.
const CODES: &str = "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL \
    BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD \
    FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES \
    KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR \
    MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR \
    SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH \
    UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG";
/// What people write in place of a code, in lower case.
const WORDS: [&str; 24] = [
    "eur", "euro", "euros", "usd", "gbp", "chf", "fr", "sfr", "kr", "zł", "kč", "lei", "rs", "rp",
    "rmb", "円", "元", "us$", "a$", "au$", "c$", "ca$", "nz$", "r$",
];
/// Not `¢`, which makes an amount a hundred times smaller.
const SIGNS: &str = "$€£¥￥₹₩₽₺₪₫₴₱₦₸₡₲₵₾₼฿";

/// `text` without a currency at either end.
pub(crate) fn strip(text: &str) -> &str {
    let is_part = |c: char| c.is_alphabetic() || c == '$';
    let mut text = text.trim();

    let rest = text.trim_start_matches(is_part);
    let word = &text[..text.len() - rest.len()];
    if is_currency(word) {
        // The dot of `Fr. 5` ends the word. That of `kr.50` may start the decimals, so it stays no number.
        match rest.strip_prefix('.') {
            Some(after) if after.starts_with(char::is_whitespace) || after.contains(['.', ',']) => {
                text = after
            }
            Some(_) if !word.ends_with('$') => {}
            _ => text = rest,
        }
    }

    let undotted = text.strip_suffix('.').unwrap_or(text);
    let rest = undotted.trim_end_matches(is_part);
    if is_currency(&undotted[rest.len()..]) {
        text = rest;
    }
    text.trim_matches(|c: char| c.is_whitespace() || SIGNS.contains(c))
}

fn is_currency(word: &str) -> bool {
    let is_a_code = word.len() == 3 && CODES.contains(word);
    is_a_code || (!word.is_empty() && WORDS.contains(&&*word.to_lowercase()))
}
