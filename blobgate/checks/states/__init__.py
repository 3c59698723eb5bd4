"""What a check keeps of the parts that it has seen. Each state takes bounded memory and gives an exact answer."""
