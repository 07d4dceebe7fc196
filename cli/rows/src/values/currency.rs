//! The currency beside an amount.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

/// ISO 4217, plus codes lately replaced by the euro. Allowing any three capitals would match `12 PCS`.
const CODES: &str = "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL \
    BSD BTN BWP BYN BZD CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD \
    FKP GBP GEL GHS GIP GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES \
    KGS KHR KMF KPW KRW KWD KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR \
    MWK MXN MYR MZN NAD NGN NIO NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR \
    SBD SCR SDG SEK SGD SHP SLE SOS SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH \
    UGX USD UYU UZS VES VND VUV WST XAF XCD XCG XOF XPF YER ZAR ZMW ZWG";
/// Lower-case signs and words that people write in place of a code, each with its possible codes,
/// the usual one first. `¢` is omitted because it makes an amount a hundred times smaller.
const SPELLINGS: &str = "$=USD,CAD,AUD,NZD,SGD,HKD,MXN,ARS,CLP,COP €=EUR £=GBP,EGP ¥=JPY,CNY ￥=JPY,CNY \
    ₹=INR ₩=KRW ₽=RUB ₺=TRY ₪=ILS ₫=VND ₴=UAH ₱=PHP ₦=NGN ₸=KZT ₡=CRC ₲=PYG ₵=GHS ₾=GEL ₼=AZN ฿=THB \
    eur=EUR euro=EUR euros=EUR usd=USD gbp=GBP chf=CHF fr=CHF sfr=CHF kr=SEK,NOK,DKK,ISK zł=PLN kč=CZK \
    lei=RON,MDL rs=INR,PKR,LKR,NPR rp=IDR rmb=CNY 円=JPY 元=CNY,TWD us$=USD a$=AUD au$=AUD c$=CAD \
    ca$=CAD nz$=NZD r$=BRL";
const SIGNS: &str = "$€£¥￥₹₩₽₺₪₫₴₱₦₸₡₲₵₾₼฿";

static BY_SPELLING: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let codes = CODES.split_whitespace().map(|code| (code, code));
    codes.chain(SPELLINGS.split_whitespace().filter_map(|it| it.split_once('='))).collect()
});

#[derive(Clone)]
pub(crate) enum Currency {
    /// A recognized currency, with its possible codes separated by commas.
    Known(&'static str),
    /// Any other word beside a number. It may match any currency, but is summed separately.
    Other(Rc<str>),
}

impl Currency {
    pub(crate) fn known(spelling: &str) -> Option<Self> {
        let codes =
            BY_SPELLING.get(spelling).or_else(|| BY_SPELLING.get(&*spelling.to_lowercase()));
        codes.map(|codes| Self::Known(codes))
    }

    pub(crate) fn of(spelling: &str) -> Self {
        Self::known(spelling).unwrap_or_else(|| Self::Other(spelling.into()))
    }

    /// Returns the currency's code, or the usual one if its sign stands for several.
    pub(crate) fn code(&self) -> &str {
        match self {
            Self::Known(codes) => &codes[..3],
            Self::Other(spelling) => spelling,
        }
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (Self::Known(own), Self::Known(others)) = (self, other) else { return true };
        own.split(',').any(|code| others.contains(code))
    }
}

/// Finds a known currency in `text`, as it is spelt there. For `$10 CAD`, the result is `CAD`.
pub(crate) fn find(text: &str) -> Option<&str> {
    let words = text.split(|c| !is_part(c)).filter(|word| is_currency(word));
    let word = words.max_by_key(|word| BY_SPELLING.get(word) == Some(word));
    word.or_else(|| text.matches(|c: char| !c.is_ascii() && SIGNS.contains(c)).next())
}

/// Finds a known currency in `text`, or else the first word.
pub(crate) fn find_any(text: &str) -> Option<&str> {
    find(text).or_else(|| text.split(|c| !is_part(c)).find(|word| !word.is_empty()))
}

fn is_part(c: char) -> bool {
    c.is_alphabetic() || c == '$'
}

/// Removes a currency from either end of `text`.
pub(crate) fn strip(text: &str) -> &str {
    let mut text = text.trim();

    let rest = text.trim_start_matches(is_part);
    let word = &text[..text.len() - rest.len()];
    if is_currency(word) {
        // In `Fr. 5` the dot ends the word. In `kr.50` it may be a decimal mark, so the word stays.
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
    !word.is_empty() && Currency::known(word).is_some()
}
