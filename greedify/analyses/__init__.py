"""One module for each public function, with the result that it returns."""
