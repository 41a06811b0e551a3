"""Reading the parts of the desk's answers, whatever their keys: facts, text, comments and their authors."""
