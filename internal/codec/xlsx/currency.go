package xlsx

import (
	"regexp"
	"slices"
	"strings"
)

// An amount's currency is only in its format. In a column that has several, it is therefore spelled before each amount,
// as a CSV file would have it. A job that reads those as numbers then rejects the odd ones.

// currencyPiece matches a currency in brackets, as in [$€-407], a code in quotes, or a sign with any letters before it.
var currencyPiece = regexp.MustCompile(`\[\$([^\]-]*)[^\]]*\]|" ?([A-Z]{3}|kr\.?|zł|Kč|Ft) ?"|([A-Z]{0,2}\p{Sc})`)

// padding matches a space as wide as a character, which is not shown itself.
var padding = regexp.MustCompile(`[_*].`)

// currencyOf returns the one that a format's code shows, or "".
func currencyOf(code string) string {
	for _, match := range currencyPiece.FindAllStringSubmatch(padding.ReplaceAllString(code, ""), -1) {
		if currency := strings.Join(match[1:], ""); currency != "" && len(currency) <= maxCurrencyBytes {
			return currency
		}
	}
	return ""
}

const maxCurrencyBytes = 12

// builtInCurrency returns that of a format which the workbook has not spelled out. Only in dollars need it not.
func builtInCurrency(id string) string {
	if slices.Contains([]string{"5", "6", "7", "8", "42", "44"}, id) {
		return "$"
	}
	return ""
}

// currencies holds, by column, the first that has been met, and whether another has.
type currencies struct {
	first map[int]string
	mixed map[int]bool
}

// meet takes an amount's, and reports whether its column is known to have several.
func (c *currencies) meet(column int, currency string) bool {
	if c.first == nil {
		c.first, c.mixed = map[int]string{}, map[int]bool{}
	}
	if first, known := c.first[column]; !known {
		c.first[column] = currency
	} else if first != currency {
		c.mixed[column] = true
	}
	return c.mixed[column]
}

// currenciesIn reads a whole sheet for those of its columns, if the workbook has more than one.
func (b *book) currenciesIn(entry sheetEntry) (currencies, error) {
	used := map[string]bool{"": true}
	for _, s := range b.styles {
		used[s.currency] = true
	}
	if len(used) <= 2 {
		return currencies{}, nil
	}
	s, err := b.readThrough(entry)
	if err != nil {
		return currencies{}, err
	}
	return s.currencies, nil
}
