"""What the vendor build will make of a kernel's tiling keys, kernel types and tiling structs.

The build preprocesses a kernel once for each core and searches the output a line at a time. So does this
package: `precompile` makes that pass, `search` finds what the build looks for, and `extraction` and
`template` draw the build's conclusions, noting a `Flaw` wherever they differ from what the author wrote.
`kernel` does that for every architecture and row, and keeps the flaws that are proven.
"""
