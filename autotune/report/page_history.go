package report

import "context"

func (p *page) history(ctx context.Context) (pageSection, error) { return pageSection{}, ctx.Err() }
