package main

import (
	"bytes"
	"fmt"
	"html"
)

// The chart's layout, in pixels.
const (
	chartWidth = 760
	barsTop    = 58
	barsLeft   = 270
	arkWidth   = 280 // of a bar that is level with Ark
	longestBar = chartWidth - barsLeft - 50
	rowHeight  = 20
)

// chart draws each row's time over Ark's, at the middle size, as SVG.
func chart(rows []*row, sizes []int) []byte {
	var svg bytes.Buffer
	height := barsTop + len(rows)*rowHeight + 12
	title := fmt.Sprintf("Orrery's time over Ark's, %s entities (shorter is faster)", grouped(sizes[len(sizes)/2]))
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#1f2328" role="img" aria-label="%s">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="24" font-size="15" font-weight="bold">%[3]s</text>
<text x="%d" y="%d" text-anchor="middle">Ark</text>
`, chartWidth, height, title, barsLeft+arkWidth, barsTop-8)
	for i, r := range rows {
		y, ratio, color := barsTop+i*rowHeight, r.middle().overArk, "#2f6fdd"
		if ratio >= 1.005 {
			color = "#d9822b"
		}
		length := min(int(ratio*arkWidth), longestBar)
		fmt.Fprintf(&svg, `<text x="%d" y="%d" text-anchor="end">%s</text>`, barsLeft-10, y+12, html.EscapeString(r.name))
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="15" fill="#e6e8eb"/>`, barsLeft, y, arkWidth)
		fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%d" height="15" fill="%s"/>`, barsLeft, y, length, color)
		fmt.Fprintf(&svg, `<text x="%d" y="%d">%.2f</text>`+"\n", barsLeft+length+6, y+12, ratio)
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
