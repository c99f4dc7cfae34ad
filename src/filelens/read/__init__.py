"""Reading: text decoding, line ranges, listings, trees and outlines."""
