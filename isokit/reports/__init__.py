"""Tables, statistics, figures and the reference tools' files, all made from the store."""
