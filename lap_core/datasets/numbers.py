"""Numbers as people and spreadsheets write them. A ValueError says what was expected."""

import re


def parse_whole_number(text: str) -> int:
    if re.fullmatch(r"[0-9]{1,12}([.,]0{1,2})?", text):
        return int(re.split("[.,]", text)[0])
    raise ValueError("a whole number with no separators, such as 1250")


def parse_decimal(text: str) -> float:
    if re.fullmatch(r"[1-9][0-9]{0,2},[0-9]{3}", text):
        raise ValueError("written with a decimal point, since this comma may separate thousands")
    if re.fullmatch(r"([0-9]{1,12}([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]{1,2})?", text):
        return float(text.replace(",", "."))
    raise ValueError("a number such as 12.5")
